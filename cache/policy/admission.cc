#include "cache/policy/admission.h"

#include <algorithm>

#include "util/hash.h"

namespace warmstone {
namespace {

// A block gathers the reads of all its rows, so a count says less about it than about a row.
constexpr int kHeatOfProvenBlock = 4;
constexpr int kHeatOfPromisingBlock = 3;
constexpr int kHeavy = 4;

constexpr uint64_t kAssumedEntryBytes = 4096;
constexpr uint64_t kRecentAdmissions = 1024;
// Reads often come in a burst that says nothing about the future. So a hit in probation counts only
// once the cache has admitted a further 1/32 of its contents, a third of probation.
constexpr uint64_t kBurstDivisor = 32;

uint64_t MeanEntryBytes(const CacheContents& contents) {
  if (contents.entries == 0) return kAssumedEntryBytes;
  return std::max<uint64_t>(contents.live_bytes / contents.entries, 1);
}

// Real workloads often read a key again soon after its first read, so rows, which are cheap to
// write, all get their chance in probation. Blocks have to earn their place first.
int HeatNeeded(const Candidate& candidate) {
  if (candidate.strains_index) return kHeatOfProvenRow;
  // Garbage keeps coming under updates, and heavy entries would take all of it.
  if (candidate.has_unused_flash || (candidate.has_garbage && candidate.weight < kHeavy)) return 0;
  if (candidate.kind == EntryKind::kBlock) return kHeatOfPromisingBlock * candidate.weight;
  return candidate.weight / 2;
}

}  // namespace

std::optional<Queue> Admit(Admission admission, const Candidate& candidate) {
  const int needed = admission == Admission::kSecondHit ? 2 : HeatNeeded(candidate);
  if (admission != Admission::kAll && candidate.heat < std::min(needed, kMaxHeat)) {
    return std::nullopt;
  }
  const int proven = candidate.kind == EntryKind::kRow ? kHeatOfProvenRow : kHeatOfProvenBlock;
  return candidate.heat >= proven * candidate.weight ? Queue::kMain : Queue::kProbation;
}

bool Appraiser::NoteHit(uint64_t hash, const Hit& hit, const CacheContents& contents) {
  const int weight = hit.queue == Queue::kKeep ? 1 : Weight(hit.size_bytes, contents);
  // Where the sketch has no room for every row, it is left to those that are not cached.
  const bool counts =
      hit.kind == EntryKind::kBlock || weight > 1 || sketch_.max_keys() >= FittingEntries(contents);
  const int heat = counts ? sketch_.Add(hash, 1) : 1;
  const bool in_burst =
      hit.queue == Queue::kProbation && hit.age_bytes < contents.live_bytes / kBurstDivisor;
  if (hit.state == HottestState(hit.kind) || in_burst) return false;
  // An entry of weight N earns no credit with fewer than N recent reads. Past what heat can count,
  // it also takes several hits on average.
  if (heat < std::min(weight, kMaxHeat)) return false;
  return weight <= kMaxHeat || Mix64(++draws_) % static_cast<uint64_t>(weight) < kMaxHeat;
}

void Appraiser::NoteMiss(uint64_t hash, EntryKind kind, const CacheContents& contents) {
  sketch_.AddMiss(hash, kind, FittingEntries(contents));
}

void Appraiser::NoteAdmission(EntryKind kind, uint64_t size_bytes, bool had_room,
                              const CacheContents& contents) {
  // Blocks that only fill empty flash must not set the standard, or they would earn credits that
  // keep them there.
  if (had_room && kind == EntryKind::kBlock && admits_rows_.load(std::memory_order_relaxed)) return;
  if (kind == EntryKind::kRow && !admits_rows_ && !admits_rows_.exchange(true))
    recent_bytes_sum_ = kRecentAdmissions * size_bytes;
  // A race loses a sample.
  const uint64_t sum = RecentBytesSum(contents);
  recent_bytes_sum_.store(sum - sum / kRecentAdmissions + size_bytes, std::memory_order_relaxed);
}

Candidate Appraiser::Appraise(uint64_t hash, EntryKind kind, uint64_t size_bytes,
                              const CacheContents& contents) const {
  return {.kind = kind,
          .heat = sketch_.Heat(hash),
          .weight = Weight(size_bytes, contents),
          .strains_index = size_bytes < BytesPerIndexEntry(contents)};
}

uint64_t Appraiser::FittingEntries(const CacheContents& contents) const {
  return std::min(limits_.capacity_bytes / MeanEntryBytes(contents), limits_.max_entries);
}

uint64_t Appraiser::RecentBytesSum(const CacheContents& contents) const {
  const uint64_t sum = recent_bytes_sum_.load(std::memory_order_relaxed);
  return sum != 0 ? sum : kRecentAdmissions * MeanEntryBytes(contents);
}

int Appraiser::Weight(uint64_t size_bytes, const CacheContents& contents) const {
  // One burst of large entries must not raise the standard.
  const uint64_t mean_bytes =
      std::min(MeanEntryBytes(contents), RecentBytesSum(contents) / kRecentAdmissions + 1);
  const uint64_t typical_bytes = std::max(mean_bytes, BytesPerIndexEntry(contents));
  return static_cast<int>(std::max<uint64_t>(size_bytes / typical_bytes, 1));
}

}  // namespace warmstone
