#include "cache/policy/heat_sketch.h"

#include <algorithm>

namespace warmstone {
namespace {

constexpr int kCountersPerKey = 4;
constexpr uint64_t kWantedBytesPerEntry = 8;
constexpr size_t kMinLinesPerShard = 32;
constexpr uint64_t kRefillsPerHalving = 2;

// The low four of a key's bits pick the shard, and the highest the line.
size_t WordOf(uint64_t bits, int counter) {
  return static_cast<size_t>(counter) * 2 + (bits >> (4 + counter * 5) & 1);
}
uint64_t ShiftOf(uint64_t bits, int counter) { return (bits >> (5 + counter * 5) & 15) * 4; }

}  // namespace

int HeatSketch::Line::Heat(uint64_t bits) const {
  uint64_t heat = kMaxHeat;
  for (int counter = 0; counter < kCountersPerKey; ++counter) {
    heat = std::min(heat, words[WordOf(bits, counter)] >> ShiftOf(bits, counter) & 15);
  }
  return static_cast<int>(heat);
}

// Raises no counter further than this key needs, which halves the overestimates.
int HeatSketch::Line::Add(uint64_t bits, int reads) {
  const auto heat = static_cast<uint64_t>(std::clamp(Heat(bits) + reads, 0, kMaxHeat));
  for (int counter = 0; counter < kCountersPerKey; ++counter) {
    uint64_t& word = words[WordOf(bits, counter)];
    const uint64_t count = word >> ShiftOf(bits, counter) & 15;
    if (count < heat) word += (heat - count) << ShiftOf(bits, counter);
  }
  return static_cast<int>(heat);
}

HeatSketch::HeatSketch(uint64_t memory_limit_bytes)
    : max_lines_per_shard_(std::max<size_t>(memory_limit_bytes / kShards / sizeof(Line), 1)) {
  // Starts from a size that doubles its way to just under the limit.
  size_t lines = max_lines_per_shard_;
  while (lines >= 2 * kMinLinesPerShard) lines /= 2;
  for (Shard& shard : shards_) shard.lines.resize(lines);
  memory_bytes_ = kShards * lines * sizeof(Line);
}

int HeatSketch::Heat(uint64_t hash) const {
  const uint64_t bits = Mix64(hash);
  Shard& shard = shards_[bits % kShards];
  const MutexLock lock(shard.mutex);
  return shard.LineOf(bits).Heat(bits);
}

int HeatSketch::Add(uint64_t hash, int reads) {
  const uint64_t bits = Mix64(hash);
  Shard& shard = shards_[bits % kShards];
  const MutexLock lock(shard.mutex);
  return shard.LineOf(bits).Add(bits, reads);
}

void HeatSketch::AddMiss(uint64_t hash, EntryKind kind, uint64_t entries_when_full) {
  const uint64_t bits = Mix64(hash);
  const uint64_t shard_entries = entries_when_full / kShards + 1;
  Shard& shard = shards_[bits % kShards];
  const MutexLock lock(shard.mutex);
  while (shard.lines.size() * sizeof(Line) < shard_entries * kWantedBytesPerEntry &&
         shard.lines.size() * 2 <= max_lines_per_shard_) {
    // The keys of a line go to one of its two copies, so no count is lost.
    std::vector<Line> doubled(shard.lines.size() * 2);
    for (size_t i = 0; i < doubled.size(); ++i) doubled[i] = shard.lines[i / 2];
    memory_bytes_ += shard.lines.size() * sizeof(Line);
    shard.lines = std::move(doubled);
  }
  if (++shard.misses[static_cast<size_t>(kind)] > shard_entries * kRefillsPerHalving) {
    shard.misses = {};
    for (Line& line : shard.lines) {
      for (uint64_t& word : line.words) word = word >> 1 & 0x7777777777777777;
    }
  }
  shard.LineOf(bits).Add(bits, 1);
}

}  // namespace warmstone
