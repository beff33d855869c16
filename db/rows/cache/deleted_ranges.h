#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <string_view>

#include "cache/common/row_key.h"
#include "db/rows/cache/range_epochs.h"
#include "util/coding.h"
#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

// Makes range deletes reach cached rows without finding them. Range deletes are numbered, each row
// carries the number up to which all had finished when it was read (its epoch), and it is stale if
// a later one covers its key. Safe from many threads.
class DeletedRanges {
 public:
  static constexpr size_t kMaxEncodedBytes = 7 << 10;

  enum class Listing {
    // For good. Past a few KiB of these, neighbours merge into one range that covers both. That can
    // make a fresh row look stale, never the reverse.
    kLasting,
    // Exactly, until RetireOldest() or KeepOldest(). The caller bounds how many there are.
    kPending,
  };

  // The epoch of a row that is read from now on.
  uint64_t settled_epoch() const { return settled_epoch_.load(); }
  // Higher than that while a range delete runs.
  uint64_t newest_epoch() const { return newest_epoch_.load(); }
  // IsStale() may have forgotten the ranges up to this one. Read it after that call.
  uint64_t retired_epoch() const { return retired_epoch_.load(); }
  bool IsStale(const RowKey& row, uint64_t epoch) const;

  // Call these before and after the write that deletes [begin, end). A pending range is not empty.
  uint64_t Begin(uint32_t table_id, std::string_view begin, std::string_view end,
                 Listing listing = Listing::kLasting);
  void End(uint64_t epoch);

  // These take the oldest pending range, which has ended. The first forgets it, once its rows have
  // been erased, and the second makes it a lasting one.
  void RetireOldest();
  void KeepOldest();
  // Held throughout a checkpoint, which must not list a row and then lack the range that covers it.
  Mutex& retirement_mutex() RETURN_CAPABILITY(retirement_mutex_) { return retirement_mutex_; }

  // As if all ranges were lasting.
  void EncodeTo(std::string& out) const;
  // Into an empty list. False if the bytes are not what EncodeTo() writes.
  bool DecodeFrom(ByteReader& reader);

 private:
  class NoReaders;
  struct alignas(kCacheLineBytes) ReaderSlot {
    SharedMutex mutex;
  };

  void AddLasting(const RangeEpochs::Range& range) REQUIRES(mutex_);
  void RemoveOldestPending() REQUIRES(mutex_);

  std::atomic<uint64_t> newest_epoch_ = 0;
  std::atomic<uint64_t> settled_epoch_ = 0;
  std::atomic<uint64_t> retired_epoch_ = 0;
  std::atomic<uint64_t> newest_listed_epoch_ = 0;  // A row that is as new needs no lock.

  Mutex retirement_mutex_;
  mutable Mutex mutex_;
  std::set<uint64_t> running_ GUARDED_BY(mutex_);
  std::deque<RangeEpochs::Range> pending_in_order_ GUARDED_BY(mutex_);
  uint64_t newest_lasting_epoch_ GUARDED_BY(mutex_) = 0;

  // The two lists, of flat keys, change under mutex_ and every slot's lock. A hit takes one slot's.
  mutable std::array<ReaderSlot, 32> reader_slots_;
  RangeEpochs lasting_;
  RangeEpochs pending_;
};

}  // namespace warmstone
