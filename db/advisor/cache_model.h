#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cache/policy/admission.h"
#include "cache/policy/eviction.h"

namespace warmstone {

// The flash engine in miniature, with no bytes and no device. It keeps the queues, of entries where
// the engine has regions, and leaves the decisions to cache/policy. Not thread-safe.
class CacheModel {
 public:
  struct Request {
    uint32_t key = 0;  // Below the model's `key_count`.
    uint32_t bytes = 0;
    EntryKind kind = EntryKind::kBlock;
    bool scan = false;
    bool keep = false;
    bool for_row = false;  // Of a block: it is read for a row that flash could hold instead.
  };

  enum class Outcome { kHit, kAdmitted, kRefused };

  CacheModel(const Appraiser::Limits& limits, Admission admission, ScanPolicy scans,
             size_t key_count)
      : limits_(limits), appraiser_(admission, limits), scans_(scans), entries_(key_count) {}

  Outcome Read(const Request& request);

  bool has_evicted() const { return has_evicted_; }
  const CacheContents& contents() const { return contents_; }
  // Of entries that were admitted, or written again to stay.
  uint64_t written_bytes() const { return written_bytes_; }
  // What the index holds, in rows. A block takes the room of several.
  double index_load() const;

 private:
  struct Entry {
    std::optional<double> scanned_at_windows;  // As in ScanFilter.
    uint32_t bytes = 0;
    Standing standing;
    EntryKind kind = EntryKind::kBlock;
    bool in_tail = false;
    Queue queue = Queue::kProbation;
  };

  bool RepeatsAndFits(Entry& entry) const;
  void Review();
  void Enqueue(uint32_t key, EntryFate fate);
  void EvictOne();
  void ExtendTail(size_t queue);
  void Count(const Entry& entry, int sign);
  void SetStanding(Entry& entry, Standing standing);
  QueueSizes sizes() const { return {queue_bytes_[0], queue_bytes_[1], queue_bytes_[2]}; }

  const Appraiser::Limits limits_;
  Appraiser appraiser_;
  const ScanPolicy scans_;
  std::vector<Entry> entries_;
  std::array<std::deque<uint32_t>, kQueueCount> queues_;
  std::array<uint64_t, kQueueCount> queue_bytes_{};
  std::array<size_t, kQueueCount> tail_sizes_{};
  std::array<QueueTail, kQueueCount> tails_{};
  CacheContents contents_;
  bool has_evicted_ = false;
  uint64_t written_bytes_ = 0;
  uint64_t scanned_bytes_ = 0;
  int copies_in_a_row_ = 0;
  size_t next_cooled_key_ = 0;
  double keys_to_cool_ = 0;
};

}  // namespace warmstone
