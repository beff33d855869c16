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

void Appraiser::NoteHit(uint64_t hash, const EntryLocation& location, uint64_t admitted_bytes) {
  sketch_.Add(hash, 1);
  if (location.state == kLiveHottest) return;
  if (location.lane == Lane::kProbation &&
      admitted_bytes - location.opened_at_bytes < index_.live_bytes() / kBurstDivisor) {
    return;
  }
  // An entry of weight N earns a credit with every Nth hit, on average.
  const auto weight = static_cast<uint64_t>(Weight(location.size_bytes));
  if (weight > 1 && location.lane != Lane::kKeep && Mix64(++draws_) % weight != 0) return;
  index_.region(location.region).Credit(location);
}

void Appraiser::NoteMiss(uint64_t hash, EntryKind kind) {
  sketch_.AddMiss(hash, kind, std::min(capacity_bytes_ / MeanEntryBytes(), index_.max_entries()));
}

int Appraiser::Weight(uint64_t size_bytes) const {
  uint64_t typical_bytes = MeanEntryBytes();
  if (index_.binding()) typical_bytes = std::max(typical_bytes, FlashBytesPerIndexEntry());
  return static_cast<int>(std::max<uint64_t>(size_bytes / typical_bytes, 1));
}

bool Appraiser::WastesIndex(uint64_t size_bytes) const {
  return index_.binding() && size_bytes < FlashBytesPerIndexEntry();
}

uint64_t Appraiser::MeanEntryBytes() const {
  const uint64_t entries = index_.entries();
  return entries == 0 ? kAssumedEntryBytes : std::max<uint64_t>(index_.live_bytes() / entries, 1);
}

}  // namespace warmstone
