#include "cache/policy/heat_sketch.h"

#include <algorithm>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr auto kUnordered = std::memory_order_relaxed;

using Cells = std::span<std::atomic<uint16_t>>;

int HeatOf(uint16_t cell) { return cell & kMaxHeat; }
int TagOf(uint64_t bits) { return static_cast<uint16_t>(bits) & ~kMaxHeat; }

void Store(std::atomic<uint16_t>& cell, int tag, int heat) {
  cell.store(static_cast<uint16_t>(tag | std::min(heat, kMaxHeat)), kUnordered);
}

HeatSketch::Trace FindIn(Cells cells, const EntryName& name) {
  const int tag = TagOf(Mix64(name.hash));
  for (size_t age = 0; age < cells.size(); ++age) {
    const uint16_t cell = cells[age].load(kUnordered);
    if (TagOf(cell) == tag && HeatOf(cell) > 0) return {HeatOf(cell), age};
  }
  return {};
}

// The oldest of the coldest. Rows do not cool, so those that were read again may hold only half.
size_t CellToReplace(Cells cells, EntryKind kind) {
  size_t coldest = 0;
  int least_heat = kMaxHeat;
  size_t warm_count = 0;
  for (size_t age = 0; age < cells.size(); ++age) {
    const int heat = HeatOf(cells[age].load(kUnordered));
    if (heat > 1) ++warm_count;
    if (heat > least_heat) continue;
    least_heat = heat;
    coldest = age;
  }
  const bool crowded = kind == EntryKind::kRow && least_heat > 0 && warm_count > cells.size() / 2;
  return crowded ? cells.size() - 1 : coldest;
}

}  // namespace

size_t HeatSketch::BucketOf(const EntryName& name) const {
  return HashToRange(Mix64(name.hash), buckets_.size());
}

HeatSketch::Trace HeatSketch::Find(const EntryName& name) const {
  Bucket* const bucket = buckets_.Find(BucketOf(name));
  return bucket != nullptr ? FindIn(bucket->Of(name.kind), name) : Trace();
}

HeatSketch::Trace HeatSketch::Add(const EntryName& name, int reads) {
  const Cells cells = buckets_[BucketOf(name)].Of(name.kind);
  const Trace trace = FindIn(cells, name);
  if (reads == 0) return trace;
  if (trace.heat == 0) {
    for (size_t age = CellToReplace(cells, name.kind); age > 0; --age) {
      cells[age].store(cells[age - 1].load(kUnordered), kUnordered);
    }
  }
  Store(cells[trace.age], TagOf(Mix64(name.hash)), trace.heat + reads);
  return trace;
}

HeatSketch::Trace HeatSketch::Remove(const EntryName& name) {
  const Trace trace = Find(name);
  if (trace.heat > 0) buckets_[BucketOf(name)].Of(name.kind)[trace.age].store(0, kUnordered);
  return trace;
}

void HeatSketch::CoolBlocks(size_t bucket) {
  Bucket* const held = buckets_.Find(bucket);
  if (held == nullptr) return;
  for (Cell& cell : held->Of(EntryKind::kBlock)) {
    const uint16_t bits = cell.load(kUnordered);
    Store(cell, TagOf(bits), HeatOf(bits) / 2);
  }
}

int HeatSketch::CountNew(EntryKind kind, size_t bucket, size_t age) const {
  Bucket* const held = buckets_.Find(bucket);
  if (held == nullptr) return 0;
  const Cells cells = held->Of(kind);
  return static_cast<int>(
      std::ranges::count_if(cells.first(std::min(age, cells.size())),
                            [](const Cell& cell) { return HeatOf(cell.load(kUnordered)) == 1; }));
}

}  // namespace warmstone
