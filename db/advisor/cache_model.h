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
  };

  enum class Outcome { kHit, kAdmitted, kRefused };

  CacheModel(const Appraiser::Limits& limits, Admission admission, ScanPolicy scans,
             size_t key_count)
      : limits_(limits), admission_(admission), scans_(scans), entries_(key_count) {}

  Outcome Read(const Request& request);

  bool has_evicted() const { return has_evicted_; }
  const CacheContents& contents() const { return contents_; }

 private:
  struct Entry {
    uint64_t admitted_at_bytes = 0;
    std::optional<uint64_t> scanned_at_bytes;
    uint32_t bytes = 0;
    EntryState state = kDead;
    Queue queue = Queue::kProbation;
  };

  std::optional<Queue> AdmitMiss(const Request& request);
  std::optional<Queue> AdmitScan(Entry& entry) const;
  void Enqueue(uint32_t key, EntryFate fate);
  void EvictOne();

  const Appraiser::Limits limits_;
  const Admission admission_;
  const ScanPolicy scans_;
  // A real region would hold too few sampled entries to judge by, so this stands for four.
  const uint64_t region_bytes_ = limits_.capacity_bytes / 64;
  Appraiser appraiser_{limits_};
  QueueBalance balance_{region_bytes_};

  std::vector<Entry> entries_;
  std::array<std::deque<uint32_t>, kQueueCount> queues_;
  std::array<uint64_t, kQueueCount> queue_bytes_{};
  CacheContents contents_;
  bool has_evicted_ = false;
  uint64_t admitted_bytes_ = 0;
  uint64_t scanned_bytes_ = 0;
  // Of the region's worth that is now leaving main.
  uint64_t leaving_bytes_ = 0;
  uint64_t leaving_hot_bytes_ = 0;
};

}  // namespace warmstone
