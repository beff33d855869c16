#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cache/policy/admission.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// The flash engine in miniature, with no bytes and no device. It asks the real admission policy,
// and follows Appraiser, Queues and Evictor an entry at a time where they go by regions.
class CacheModel {
 public:
  struct Shape {
    double capacity_bytes = 0;
    double max_entries = 0;  // What the index has room for.
    Admission admission = Admission::kAuto;
    ScanPolicy scans = ScanPolicy::kAuto;
  };

  struct Request {
    uint32_t key = 0;  // Below the model's `key_count`.
    uint32_t bytes = 0;
    EntryKind kind = EntryKind::kBlock;
    bool scan = false;
    bool keep = false;
  };

  enum class Outcome { kHit, kAdmitted, kRefused };

  CacheModel(const Shape& shape, size_t key_count);

  Outcome Read(const Request& request);

  bool has_evicted() const { return has_evicted_; }
  double used_bytes() const { return bytes_[0] + bytes_[1] + bytes_[2]; }
  double entries() const;

 private:
  struct Entry {
    double admitted_at_bytes = 0;
    std::optional<double> scanned_at_bytes;
    uint32_t bytes = 0;
    uint32_t heat_era = 0;
    int heat = 0;
    int credits = 0;
    std::optional<Queue> queue;
  };

  double& BytesIn(Queue queue) { return bytes_[static_cast<size_t>(queue)]; }
  double MeanEntryBytes() const;
  bool IndexBinds() const { return entries() + 1 > shape_.max_entries; }
  int Weight(uint32_t bytes) const;
  void AddHeat(Entry& entry) const;
  void NoteHit(Entry& entry);
  std::optional<Queue> Admit(const Request& request, Entry& entry);
  std::optional<Queue> AdmitScan(Entry& entry) const;
  void Enqueue(uint32_t key, Queue queue);
  Queue VictimQueue();
  void EvictOne();
  void AdaptProbation(const Entry& oldest_of_main);

  const Shape shape_;
  std::vector<Entry> entries_;
  std::array<std::deque<uint32_t>, kQueueCount> queues_;
  std::array<double, kQueueCount> bytes_{};
  bool has_evicted_ = false;
  double admitted_bytes_ = 0;
  double recent_entry_bytes_ = 0;
  double scanned_bytes_ = 0;
  double misses_in_era_ = 0;
  uint32_t era_ = 0;  // Heat halves from one to the next.
  double wanted_probation_bytes_ = 0;
  double passed_main_bytes_ = 0;
  double passed_hot_bytes_ = 0;
};

}  // namespace warmstone
