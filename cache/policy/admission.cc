#include "cache/policy/admission.h"

#include <algorithm>

namespace warmstone {
namespace {

// A block gathers the reads of all its rows, so a count says less about it than about a row.
constexpr int kHeatOfProvenRow = 2;
constexpr int kHeatOfProvenBlock = 4;
constexpr int kHeatOfPromisingBlock = 3;
constexpr int kHeavy = 4;

// Real workloads often read a key again soon after its first read, so rows, which are cheap to
// write, all get their chance in probation. Blocks have to earn their place first.
int HeatNeeded(const Candidate& candidate) {
  if (candidate.index_weight > 0) return kHeatOfProvenRow * candidate.index_weight;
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

}  // namespace warmstone
