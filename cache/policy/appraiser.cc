#include "cache/policy/appraiser.h"

#include <algorithm>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kAssumedEntryBytes = 4096;
// Reads often come in a burst that says nothing about the future. So a hit in probation counts only
// once the cache has admitted a further 1/32 of its contents, a third of probation.
constexpr uint64_t kBurstDivisor = 32;

}  // namespace

void Appraiser::Start() { recent_bytes_sum_ = kRecentAdmissions * MeanEntryBytes(); }

void Appraiser::NoteHit(uint64_t hash, const EntryLocation& location, uint64_t admitted_bytes) {
  sketch_.Add(hash, 1);
  if (location.state == kLiveHottest) return;
  if (location.queue == Queue::kProbation &&
      admitted_bytes - location.opened_at_bytes < index_.live_bytes() / kBurstDivisor) {
    return;
  }
  // An entry of weight N earns no credit with fewer than N recent reads. Past what heat can count,
  // it also takes several hits on average.
  const int weight = location.queue == Queue::kKeep ? 1 : Weight(location.size_bytes);
  if (weight > 1 && sketch_.Heat(hash) < std::min(weight, kMaxHeat)) return;
  if (weight > kMaxHeat && Mix64(++draws_) % static_cast<uint64_t>(weight) >= kMaxHeat) return;
  index_.region(location.region).Credit(location);
}

void Appraiser::NoteMiss(uint64_t hash, EntryKind kind) {
  sketch_.AddMiss(hash, kind, std::min(capacity_bytes_ / MeanEntryBytes(), index_.max_entries()));
}

void Appraiser::NoteAdmission(uint64_t size_bytes) {
  // A race loses a sample.
  const uint64_t sum = recent_bytes_sum_.load(std::memory_order_relaxed);
  recent_bytes_sum_.store(sum - sum / kRecentAdmissions + size_bytes, std::memory_order_relaxed);
}

int Appraiser::Weight(uint64_t size_bytes) const {
  // Blocks that filled an empty cache must not go on setting the standard once rows are what it
  // admits, and one burst of large entries must not raise it.
  uint64_t typical_bytes = std::min(MeanEntryBytes(), recent_bytes_sum_ / kRecentAdmissions + 1);
  if (index_.binding()) typical_bytes = std::max(typical_bytes, FlashBytesPerIndexEntry());
  return static_cast<int>(std::max<uint64_t>(size_bytes / typical_bytes, 1));
}

int Appraiser::IndexWeight(uint64_t size_bytes) const {
  if (!index_.binding()) return 0;
  return static_cast<int>(FlashBytesPerIndexEntry() / (size_bytes + 1));
}

uint64_t Appraiser::MeanEntryBytes() const {
  const uint64_t entries = index_.entries();
  return entries == 0 ? kAssumedEntryBytes : std::max<uint64_t>(index_.live_bytes() / entries, 1);
}

}  // namespace warmstone
