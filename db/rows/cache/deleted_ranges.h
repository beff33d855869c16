#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/row_key.h"
#include "util/coding.h"
#include "util/mutex.h"

namespace warmstone {

// Makes range deletes reach cached rows without finding them. Range deletes are numbered, each row
// carries the number up to which all had finished when it was read (its epoch), and it is stale if
// a later one covers its key.
//
// The list is bounded: past a few KiB, neighbouring ranges merge into one that covers both. That
// can make a fresh row look stale, never the reverse. Safe from many threads.
class DeletedRanges {
 public:
  static constexpr size_t kMaxEncodedBytes = 7 << 10;

  // The epoch of a row that is read from now on.
  uint64_t settled_epoch() const { return settled_epoch_.load(); }
  bool IsStale(const RowKey& row, uint64_t epoch) const;

  // Call these before and after the write that deletes [begin, end).
  uint64_t Begin(uint32_t table_id, std::string_view begin, std::string_view end);
  void End(uint64_t epoch);

  void EncodeTo(std::string& out) const;
  // Into an empty list. False if the bytes are not what EncodeTo() writes.
  bool DecodeFrom(ByteReader& reader);

 private:
  // Of flat keys, and with both ends included.
  struct Range {
    std::string first;
    std::string last;
    uint64_t epoch = 0;
  };

  void Add(const Range& range) REQUIRES(mutex_);
  void MergeNarrowestPair() REQUIRES(mutex_);

  std::atomic<uint64_t> newest_epoch_ = 0;
  std::atomic<uint64_t> settled_epoch_ = 0;
  mutable SharedMutex mutex_;
  std::vector<Range> ranges_ GUARDED_BY(mutex_);  // Ascending. Neighbours share at most an end.
  std::set<uint64_t> running_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
