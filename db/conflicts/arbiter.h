// Keeps transactions serializable; docs/internals/transactions.md has the argument.
//
// A transaction reads the present, and the arbiter watches what it has read. A write that is about
// to change any of that first overtakes the transaction: it hands it a snapshot, from which it can
// go on reading but never write. So one that has not been overtaken can commit without any check.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "db/conflicts/key_spans.h"
#include "util/clock.h"
#include "util/counter.h"
#include "util/gate.h"
#include "util/mutex.h"
#include "warmstone/table.h"

namespace warmstone {

class ArbitratedWrite;
class ReadSet;

// What a store's transactions and writes share. It outlives them. Safe from many threads.
class Arbiter {
 public:
  // `take_snapshot` is called by writes alone.
  explicit Arbiter(std::function<Snapshot()> take_snapshot)
      : take_snapshot_(std::move(take_snapshot)) {}

  // For Precedence. Each is higher than the last.
  uint64_t NewRank() { return ++last_rank_; }

 private:
  friend class ArbitratedWrite;
  friend class ReadSet;

  struct Watcher {
    uint64_t hash;
    const std::string* key;
    ReadSet* reads;
  };
  struct alignas(kCacheLineBytes) Shard {
    Mutex mutex;
    std::vector<Watcher> watchers GUARDED_BY(mutex);
    std::atomic<uint32_t> running_writes = 0;  // Of its keys.
  };
  struct Sleeper {
    const void* awaited;
    std::condition_variable woken{};
  };

  Shard& ShardOf(uint64_t hash) { return shards_[hash % shards_.size()]; }
  // Until Wake(awaited), or for a moment: the caller looks again.
  void Sleep(MutexLock& lock, const void* awaited) REQUIRES(mutex_);
  void Wake(const void* awaited) REQUIRES(mutex_);

  const std::function<Snapshot()> take_snapshot_;
  std::atomic<uint64_t> last_rank_ = 0;
  // By the key's hash. A read that meets no running write needs only its shard's lock.
  std::array<Shard, 1024> shards_;
  std::atomic<uint32_t> running_span_writes_ = 0;

  Mutex mutex_;  // Before a shard's or a ReadSet's.
  std::vector<const ArbitratedWrite*> running_ GUARDED_BY(mutex_);  // In the order of beginning.
  std::vector<ReadSet*> scanning_ GUARDED_BY(mutex_);
  std::vector<const ReadSet*> preceding_ GUARDED_BY(mutex_);
  std::vector<Sleeper*> sleepers_ GUARDED_BY(mutex_);
};

// Has writes wait for a transaction rather than overtake it, unless they rank before it.
struct Precedence {
  uint64_t rank = 0;
  // ReadSet::contested_hash() of the last attempt. Those with the same one take turns.
  uint64_t contested_hash = 0;
  // It lapses then, because the transaction may itself be waiting for such a write.
  Duration length{};
};

// What one transaction has read. One thread at a time.
class ReadSet {
 public:
  // One cursor's iterator, which does not see the writes that come after it was made.
  struct Scan {
    KeySpan bounds;
    std::vector<KeySpan> unseen{};  // What those have changed.
    KeySpan retried{};              // Of the last Cover() that failed.
  };

  explicit ReadSet(Arbiter& arbiter) : arbiter_(arbiter) {}
  ReadSet(const ReadSet&) = delete;
  ReadSet& operator=(const ReadSet&) = delete;
  ~ReadSet() { End(); }

  // Either of these comes before all reads. The first waits for its turn.
  void Claim(const Precedence& precedence);
  void FixMoment(const Snapshot& moment);

  // Before the key is read. What is read counts only if overtaken() is still false afterwards.
  void Watch(std::string key);

  Scan& AddScan(KeySpan bounds);
  void RemoveScan(const Scan& scan);
  // Before each iterator of the scan is made.
  void Restart(Scan& scan);
  // After the iterator has passed over `span`. False means that it may be outdated there, or that
  // the transaction has been overtaken: it has to be made again.
  bool Cover(Scan& scan, const KeySpan& span);

  // A row that it has read changes at that time, without a write.
  void NoteExpiry(ExpiryTime time) { first_expiry_ = std::min(first_expiry_, time); }
  ExpiryTime first_expiry() const { return first_expiry_; }

  bool overtaken() const { return state_.load() == State::kOvertaken; }
  // These three are for after that. All that it had read was still so at this moment.
  const Snapshot& moment() const { return moment_; }
  uint64_t contested_hash() const { return contested_hash_; }
  // Whether its precedence had lapsed, or the write was that of its own thread.
  bool lost_precedence() const { return lost_precedence_; }

  uint64_t memory_bytes() const;
  // Stops watching, and lets go of the moment. Only RemoveScan() may follow.
  void End();

 private:
  friend class ArbitratedWrite;
  enum class State { kReading, kOvertaken, kCommitting, kEnded };

  template <typename Touches>
  void AwaitWrites(MutexLock& lock, const Touches& touches);
  bool HasPrecedenceOver(uint64_t rank) const;
  // Notes what its scans will not see, and returns whether it has covered any of it.
  bool NoteWrite(const Footprint& footprint);

  Arbiter& arbiter_;
  std::forward_list<std::pair<uint64_t, std::string>> keys_;  // With their hashes.
  uint64_t bytes_of_keys_ = 0;
  ExpiryTime first_expiry_ = kNeverExpires;
  std::atomic<bool> was_found_ = false;  // By a write, under the lock of a shard.

  // These change under the arbiter's mutex.
  std::atomic<State> state_ = State::kReading;
  Snapshot moment_;
  uint64_t contested_hash_ = 0;
  bool lost_precedence_ = false;
  std::optional<Precedence> precedence_;
  TimePoint lapses_at_ = TimePoint::max();
  std::thread::id thread_;
  bool is_scanning_ = false;

  mutable Mutex mutex_;
  KeySpans covered_ GUARDED_BY(mutex_);
  std::list<Scan> scans_ GUARDED_BY(mutex_);
};

// Exists from before a write until readers can see it.
class ArbitratedWrite {
 public:
  // A commit has `reads`, which it borrows.
  ArbitratedWrite(Arbiter& arbiter, Footprint footprint, ReadSet* reads = nullptr);
  ArbitratedWrite(const ArbitratedWrite&) = delete;
  ArbitratedWrite& operator=(const ArbitratedWrite&) = delete;
  ~ArbitratedWrite();

  // Whether it may run. Other commits may then wait for it, so nothing else may hold it up: `pass`,
  // which may be empty, sees to that. Otherwise its transaction has been overtaken, or it has given
  // up the pass and waited, and should try again.
  bool Begin(Gate::Pass& pass);

 private:
  friend class ReadSet;
  struct Reader {
    ReadSet* reads;
    uint64_t contested_hash;
  };

  void CountIn(bool in);
  std::vector<Reader> FindReaders();
  void Overtake(const std::vector<Reader>& readers);
  void AwaitCommits(MutexLock& lock, const std::vector<Reader>& readers);

  Arbiter& arbiter_;
  Footprint footprint_;
  std::vector<uint64_t> hashes_;  // Of its keys.
  ReadSet* const reads_;
  uint64_t rank_ = UINT64_MAX;  // It gets one when it first has to wait, and so cannot starve.
  bool is_running_ = false;
};

}  // namespace warmstone
