// The index is divided into shards of a bounded size, each with a lock of its own. Whatever visits
// a whole shard therefore takes no longer in a huge cache than in a small one.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cache/common/census.h"
#include "cache/regions/queues.h"
#include "cache/regions/write_buffers.h"
#include "util/mutex.h"

namespace warmstone {

class Shard;

// Shards that wait for some work, oldest first. Safe from many threads.
class ShardQueue {
 public:
  // `queued` is the shard's, and is cleared by the shard as the work begins.
  void AddOnce(Shard& shard, bool& queued);
  Shard* Take();
  size_t size() const { return size_.load(std::memory_order_relaxed); }

 private:
  Mutex mutex_;
  std::deque<Shard*> shards_ GUARDED_BY(mutex_);
  std::atomic<size_t> size_ = 0;
};

// Of one shard, or of all shards of one kind.
template <typename Count>
struct ShardUsage {
  Count entries = 0;
  Count live_bytes = 0;
  Count index_bytes = 0;
  Count buffered_entries = 0;  // Rows in open pages.
  Count buffer_bytes = 0;      // Open pages, and changes that wait for a checkpoint.
  Count doubts = 0;
};

// How far an index has come since it was opened.
enum class LoadStage : uint8_t {
  kShards,  // Some may still get their records from the log.
  kSlots,   // It is not known yet which slots are free, or have been overwritten.
  kDone,
};

// What the shards of one index share.
struct ShardCommons {
  Regions& regions;
  WriteBuffers& buffers;
  std::atomic<LoadStage> stage = LoadStage::kShards;
  std::atomic<uint64_t> row_shard_bytes = 0;  // The flash that the rows of one shard may fill.
  std::array<ShardUsage<std::atomic<uint64_t>>, 2> usage{};  // By kind.
  ShardQueue unsaved{};
  ShardQueue with_open_pages{};
  ShardQueue with_doubts{};
};

// A live entry that has the name that was asked for, as far as DRAM can tell.
struct Match {
  Sighting item;  // Of no location, for a row in an open page.
  uint32_t page = 0;
  uint32_t entry_bytes = 0;
  Standing standing;
};

struct Matches {
  std::span<const Match> all() const { return std::span(found).first(count); }

  std::array<Match, 4> found;
  size_t count = 0;
};

// Decides which entries of one victim are written again, and counts them.
class Reinsertion {
 public:
  Reinsertion(Victim::Survivors survivors, const Region& region);

  std::optional<EntryFate> FateOf(EntryKind kind, Standing standing, uint32_t bytes);

  uint64_t reinserted = 0;
  uint64_t evicted = 0;
  std::vector<std::pair<uint64_t, int>> warm_blocks;  // Evicted with some heat, by hash.

 private:
  const Victim::Survivors survivors_;
  const Queue queue_;
  int64_t allowed_bytes_;
};

// What a shard adds to the index log: all that it holds, or what has changed since its last record.
struct ShardRecord {
  bool whole = false;
  std::string bytes;
};

// Safe from many threads. Its lock is taken before that of the write buffers, and is never held
// during I/O.
class Shard {
 public:
  static constexpr uint64_t kNotLogged = UINT64_MAX;

  virtual ~Shard() = default;

  EntryKind kind() const { return kind_; }
  uint32_t number() const { return number_; }

  // A row that is in an open page is copied to `open_row`, if that is given.
  virtual Matches Find(const EntryName& name, std::string* open_row) = 0;
  // These two do nothing if the entry has gone since it was found. Drop() then returns false, and
  // otherwise forgets the whole item, or even counts its region as lost.
  virtual void Credit(const EntryName& name, const Match& match, Standing standing) = 0;
  virtual bool Drop(const EntryName& name, const Match& match, bool with_region) = 0;

  // The rest is for the writer.
  // Lets go of an item of a victim, if the shard has it, and writes its survivors again.
  virtual void Evict(const Item& item, Location location, Reinsertion& reinsertion) = 0;
  // Lets go of the items in lost regions, and returns how many entries they had.
  virtual uint64_t DropLost() = 0;

  // Items that are not on flash yet wait for the next record. kChanges is for a shard that has been
  // taken from the queue of the unsaved, and gives a whole record if they were too many to list.
  enum class Saving { kChanges, kWhole };
  ShardRecord Save(Saving saving);
  // Takes the records that the log had when the device was opened, newest first.
  void Load(std::vector<ShardRecord> records);
  // Starts empty instead, and says so in its next record.
  void LoadNothing();
  // Whether hits have earned credits that only a whole record would save.
  bool has_unsaved_credits() const;
  uint64_t index_bytes() const;

  uint64_t log_position = kNotLogged;  // Of the oldest record that it needs. The writer's alone.

 protected:
  Shard(EntryKind kind, uint32_t number, ShardCommons& commons)
      : commons_(commons), kind_(kind), number_(number) {}

  virtual void Encode(bool whole, std::string& record) REQUIRES(mutex_) = 0;
  // Newest first. Only the last can be whole. What is listed as erased is newer than all of them.
  virtual void Restore(std::span<const ShardRecord> records) REQUIRES(mutex_) = 0;
  virtual ShardUsage<uint64_t> Measure() const REQUIRES(mutex_) = 0;

  // Until then it holds nothing, and has to remember every erase.
  bool loaded() const REQUIRES(mutex_) { return loaded_ || commons_.stage != LoadStage::kShards; }
  // Called before a change, so that a lack of memory cannot leave one unsaved. Returns whether the
  // change is to be listed: a whole record takes the place of too many.
  bool WillChange(size_t listed_changes) REQUIRES(mutex_);
  void WillChangeWholly() REQUIRES(mutex_);
  // Brings the totals up to date, after a change.
  void Book() REQUIRES(mutex_);

  ShardCommons& commons_;
  Regions& regions_ = commons_.regions;
  mutable Mutex mutex_;
  bool has_unsaved_credits_ GUARDED_BY(mutex_) = false;

 private:
  const EntryKind kind_;
  const uint32_t number_;
  bool loaded_ GUARDED_BY(mutex_) = false;
  bool unsaved_ GUARDED_BY(mutex_) = false;
  bool needs_whole_record_ GUARDED_BY(mutex_) = false;
  ShardUsage<uint64_t> booked_ GUARDED_BY(mutex_);
  // Saved before it was loaded, and so past the end from which the log is being read. Newest first.
  std::vector<ShardRecord> early_records_ GUARDED_BY(mutex_);
  uint32_t early_bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
