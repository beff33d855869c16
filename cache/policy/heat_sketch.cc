#include "cache/policy/heat_sketch.h"

#include <algorithm>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kRefillsPerHalving = 2;
constexpr auto kRelaxed = std::memory_order_relaxed;

int HeatOf(uint16_t cell) { return cell & kMaxHeat; }
int TagOf(uint64_t bits) { return static_cast<uint16_t>(bits) & ~kMaxHeat; }

}  // namespace

int HeatSketch::Heat(uint64_t hash) const {
  const uint64_t bits = Mix64(hash);
  const Bucket* const bucket = buckets_.Find(HashToRange(bits, buckets_.size()));
  if (bucket == nullptr) return 0;
  for (const auto& held : bucket->cells) {
    if (const uint16_t cell = held.load(kRelaxed); TagOf(cell) == TagOf(bits)) return HeatOf(cell);
  }
  return 0;
}

int HeatSketch::Add(uint64_t hash, int reads) {
  const uint64_t bits = Mix64(hash);
  auto& cells = buckets_[HashToRange(bits, buckets_.size())].cells;
  // Cells are in the order of arrival, so the last of the coldest has been cold for longest.
  size_t coldest = 0;
  int least_heat = kMaxHeat;
  for (size_t at = 0; at < kCells; ++at) {
    const uint16_t cell = cells[at].load(kRelaxed);
    if (TagOf(cell) == TagOf(bits)) {
      const int heat = std::min(HeatOf(cell) + reads, kMaxHeat);
      if (heat != HeatOf(cell))
        cells[at].store(static_cast<uint16_t>(TagOf(bits) | heat), kRelaxed);
      return heat;
    }
    if (HeatOf(cell) > least_heat) continue;
    least_heat = HeatOf(cell);
    coldest = at;
  }
  for (; coldest > 0; --coldest) cells[coldest].store(cells[coldest - 1].load(kRelaxed), kRelaxed);
  const int heat = std::min(reads, kMaxHeat);
  cells[0].store(static_cast<uint16_t>(TagOf(bits) | heat), kRelaxed);
  return heat;
}

void HeatSketch::AddMiss(uint64_t hash, EntryKind kind, uint64_t entries_when_full) {
  const uint64_t bits = Mix64(hash);
  Bucket& bucket = buckets_[HashToRange(bits, buckets_.size())];
  std::atomic<uint16_t>& count = bucket.misses[static_cast<size_t>(kind)];
  const auto misses = static_cast<uint16_t>(count.load(kRelaxed) + 1);
  count.store(misses, kRelaxed);
  // Fewer misses than cells would say too little about the time that has passed.
  const uint64_t period = entries_when_full * kRefillsPerHalving / buckets_.size();
  if (misses > std::clamp<uint64_t>(period, kCells, UINT16_MAX - 1)) {
    for (auto& counted : bucket.misses) counted.store(0, kRelaxed);
    for (auto& held : bucket.cells) {
      const uint16_t cell = held.load(kRelaxed);
      held.store(static_cast<uint16_t>(TagOf(cell) | HeatOf(cell) / 2), kRelaxed);
    }
  }
  Add(hash, 1);
}

}  // namespace warmstone
