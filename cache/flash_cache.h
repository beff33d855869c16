#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cache/backlog.h"
#include "cache/common/census.h"
#include "cache/common/entry.h"
#include "cache/common/flash_environment.h"
#include "cache/common/monitor.h"
#include "cache/device_names.h"
#include "cache/policy/back_off.h"
#include "cache/policy/write_budget.h"
#include "util/fork.h"
#include "util/gate.h"
#include "util/threads.h"

namespace warmstone {

class Engine;
struct Query;

struct LookupRequest {
  EntryKey key;
  // For a piece of a scan. Its read's time says nothing beside the disk's time for a block.
  bool scanning = false;
  bool found = false;
  std::string value;
};

// A persistent, encrypted cache of byte strings on flash. It may forget anything, but what it
// returns is what was offered under that very key. Once open it never fails: trouble shows as
// misses, in the statistics and in the log. Safe from many threads.
class FlashCache {
 public:
  // Opens the devices, and takes no longer for huge ones: the index loads in the background.
  // Meanwhile lookups find what has loaded, erases reach all of it, and offers are dropped. Fails
  // for bad options and for a path that is in use or holds something else; for an unusable device
  // only if `options.required`.
  static Result<std::shared_ptr<FlashCache>> Open(const FlashOptions& options,
                                                  FlashEnvironment environment = {});
  ~FlashCache();

  // Writes out what is buffered and releases the devices. Later calls miss or do nothing.
  void Close();
  bool closed() const { return stamp_.inherited() || gate_.closed(); }

  // One flash read, and never a wait for a write. A hit counts as a read of the key; a miss does
  // when the entry is then offered.
  bool Lookup(const EntryKey& key, std::string& value,
              const std::optional<RowOfBlock>& row = std::nullopt);
  // The same for many keys, with their flash reads issued together.
  void LookupBatch(std::span<LookupRequest> requests);

  // From DRAM alone, and so wrong for about one absent row in 25. It is exact for blocks.
  bool MayContain(const EntryKey& key) const;
  // Whether Offer() would find the block there already: on a working device, at that priority.
  bool HasBlock(const EntryKey& key, Priority priority) const;
  // Counts a read that a cache above this one served, unless it is of a row that is not here.
  // Returns MayContain(key).
  bool Touch(const EntryKey& key);
  // Roughly how often the key was read of late, from 0 to kMaxHeat, whether cached or not.
  int Heat(const EntryKey& key) const;

  // Copies the entry into the write buffer, unless admission, the write budget or a full buffer
  // refuses it, and returns whether it was taken. A row must have been erased since its value
  // last changed. A block that is cached already is written again only to raise its priority.
  bool Offer(const EntryKey& key, std::string_view value, const OfferOptions& options = {});
  // The same for a reader, who has just missed the entry: it is judged and copied, and another
  // thread does the rest, unless it then finds no room. Returns 0 if it is refused, and otherwise
  // the heat that an entry of the usual size would need for the same place. `options.may_wait`
  // and `warming` do not apply.
  int OfferMiss(const EntryKey& key, std::string_view value, const OfferOptions& options,
                Encoding encoding);
  // Returns when no earlier OfferMiss() will call its encoding any more.
  void FinishOffers() const;
  // Neither does any I/O. An erased block may return after a crash; an erased row never does.
  // A row that was cached, or that the caller says `was_hot`, is left with kHeatOfProvenRow.
  void Erase(const EntryKey& key, bool was_hot = false);
  void EraseGroup(uint32_t group);

  // Rises by one each time the cache has admitted another 1/32 of what it holds. A cache above this
  // one that calls Touch() every other step keeps its entries here.
  uint32_t turnover() const;
  // The disk reads that a byte of flash has cost other entries since opening. It grows while flash
  // is full and Gets miss, and can fall when the devices change.
  double rent() const;

  // Of the devices that could be opened. None after Close().
  std::vector<DeviceCensus> Census() const;
  // Reads up to a few MiB of flash. Nothing unless a device of that generation is in service.
  std::optional<ShardListing> ListShard(uint64_t generation, uint32_t shard_number);
  // As MayContain(), but sure, at the price of a flash read where that says yes.
  bool HoldsRow(const EntryKey& key) const;
  // For whoever refills the cache to keep up to date. It shows in the statistics.
  RefillProgress& refill_progress() { return monitor_.refill; }

  // Tells the cache how fast the disk behind it is, so that it can step aside when it is no help.
  // `direct` says that the read went past the page cache.
  void NoteDiskRead(Duration latency, size_t bytes, bool direct) {
    disk_latency_.Note(latency, bytes, direct);
  }

  // Returns when the index has loaded, and what has been taken so far is on the devices, or they
  // have failed.
  void Flush();
  // Does the loading, writing and evicting that is due. For owners without a background thread.
  void RunBackgroundWork(uint64_t most_steps = UINT64_MAX);

  // For an owner that caches rows (FlashEnvironment::owner_caches_rows). The rows of the last
  // checkpoint are back after Open(), and the tag is that checkpoint's. Before it looks up any row
  // or takes a checkpoint, the owner erases those that have changed since, or all of them.
  const std::optional<std::string>& recovered_tag() const { return recovered_tag_; }
  void EraseAllRows();
  // Whether enough has been admitted, or long enough ago, that a crash would lose too much.
  bool CheckpointDue() const;
  // Flushes, records which entries are live, and then calls `make_tag`, which returns a tag of at
  // most 8 KiB to store with them, or nothing to leave the last checkpoint standing. The tag is
  // stored as it is. Returns whether a device has the new one. A routine one may leave out a
  // thirtieth of the rows.
  bool TakeCheckpoint(const std::function<std::optional<std::string>()>& make_tag,
                      CheckpointKind kind = CheckpointKind::kRoutine);

  // Changes while open. They fail with kClosed after Close(), and a failure changes nothing.
  // What is buffered is written first, under the old budget.
  Status SetWriteBudget(uint64_t bytes_per_second);
  // These leave the other devices as they are. An added device keeps its blocks, but none of its
  // rows. Fails as Open() does with `required`.
  Status AddDevice(const FlashDevice& device);
  // Takes the spelling that a device was given in, or any path that leads to it. Fails with
  // kNotFound for another.
  Status DropDevice(const std::string& path);
  // As they are now, the unusable ones included, each by what its path resolved to when it was
  // given. None after Close().
  std::vector<FlashDevice> devices() const;
  // The present devices and budget, with paths that suit any working directory.
  FlashOptions OptionsToReopen() const;

  // As given to Open().
  const FlashOptions& options() const { return options_; }
  uint64_t capacity_bytes() const { return capacity_bytes_; }
  uint64_t used_bytes() const;
  // A second copy of the same data may be cheaper to read, but saves no disk read, and one that is
  // hit stays when flash has filled.
  bool HasRoomForSecondCopies() const { return used_bytes() < capacity_bytes_ / 4; }
  // Larger entries, key and value together, are refused. At least 48 KiB.
  size_t max_entry_bytes() const { return max_entry_bytes_; }
  FlashStatistics GetStatistics() const;
  Latencies GetReadLatencies() const;

 private:
  FlashCache(FlashOptions options, FlashEnvironment environment);

  Status AddDevices(const std::vector<FlashDevice>& devices, bool at_open) REQUIRES(close_mutex_);
  // After a change of the engines. `all` has the devices as they are now.
  void Rebalance(FlashOptions all) REQUIRES(close_mutex_);
  // Also finishes the entry, if it is in the backlog. The caller holds a pass.
  EntryName Resolve(const EntryKey& key) const;
  void Finish(const WaitingEntry& entry);
  Engine& HomeOf(const EntryName& name) const;
  bool CanServeBlock(const EntryName& name, Priority priority) const;
  bool Fits(const EntryKey& key, size_t value_bytes, const OfferOptions& options);
  void Conclude(const Query& query);
  template <typename Work>
  void WorkOnEngines(const Work& work);
  FlashStatistics Sizes() const;
  // To a forked child the flash is closed: its devices and rings are the parent's.
  Gate::Pass Enter() const { return stamp_.inherited() ? Gate::Pass() : gate_.Enter(); }

  const ForkStamp stamp_;
  const FlashOptions options_;
  const FlashEnvironment environment_;
  Monitor monitor_;
  WriteBudget budget_;
  DiskLatency disk_latency_;
  DeviceNames names_;

  // Shared, before they take their pass, by the calls that write or may wait long. So a pause of
  // the gate waits only for lookups and offers.
  SharedMutex change_mutex_;
  mutable Gate gate_;
  // These two change only while the gate is shut, so every use holds a pass or close_mutex_.
  std::vector<FlashDevice> devices_;              // With resolved paths.
  std::vector<std::unique_ptr<Engine>> engines_;  // For those that are usable.
  std::atomic<uint64_t> capacity_bytes_ = 0;
  std::atomic<size_t> max_entry_bytes_ = 0;
  std::optional<std::string> recovered_tag_;

  mutable Mutex close_mutex_;
  FlashStatistics sizes_at_close_ GUARDED_BY(close_mutex_);

  mutable Backlog backlog_{std::bind_front(&FlashCache::Finish, this)};  // Used with a pass.
  BackgroundTask sealer_;
};

}  // namespace warmstone
