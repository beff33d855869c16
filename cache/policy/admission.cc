#include "cache/policy/admission.h"

#include <algorithm>

namespace warmstone {
namespace {

// A block gathers the reads of all its rows, so a count says less about it than about a row.
constexpr int kHeatOfProvenRow = 2;
constexpr int kHeatOfProvenBlock = 4;
constexpr int kHeatOfPromisingBlock = 3;
constexpr int kHeavy = 4;

Queue QueueByHeat(const Candidate& candidate) {
  const int proven = candidate.kind == EntryKind::kRow ? kHeatOfProvenRow : kHeatOfProvenBlock;
  return candidate.heat >= proven * candidate.weight ? Queue::kMain : Queue::kProbation;
}

class AdmitAll final : public AdmissionPolicy {
 public:
  std::optional<Queue> Admit(const Candidate& candidate) const override {
    return QueueByHeat(candidate);
  }
};

class AdmitSecondHit final : public AdmissionPolicy {
 public:
  std::optional<Queue> Admit(const Candidate& candidate) const override {
    if (candidate.heat < 2) return std::nullopt;
    return QueueByHeat(candidate);
  }
};

// Real workloads often read a key again soon after its first read, so rows, which are cheap to
// write, all get their chance in probation. Blocks have to earn their place first.
class AdmitByWorth final : public AdmissionPolicy {
 public:
  std::optional<Queue> Admit(const Candidate& candidate) const override {
    if (candidate.heat < HeatNeeded(candidate)) return std::nullopt;
    return QueueByHeat(candidate);
  }

 private:
  static int HeatNeeded(const Candidate& candidate) {
    if (candidate.index_weight > 0) {
      return std::min(kHeatOfProvenRow * candidate.index_weight, kMaxHeat);
    }
    // Garbage keeps coming under updates, and heavy entries would take all of it.
    if (candidate.has_unused_flash || (candidate.has_garbage && candidate.weight < kHeavy))
      return 0;
    if (candidate.kind == EntryKind::kBlock) {
      return std::min(kHeatOfPromisingBlock * candidate.weight, kMaxHeat);
    }
    return std::min(candidate.weight / 2, kMaxHeat);
  }
};

}  // namespace

const AdmissionPolicy& PolicyFor(Admission admission) {
  // Never destroyed: a store may still be closing while the process exits.
  static const auto* const all = new AdmitAll;
  static const auto* const second_hit = new AdmitSecondHit;
  static const auto* const by_worth = new AdmitByWorth;
  if (admission == Admission::kAll) return *all;
  if (admission == Admission::kSecondHit) return *second_hit;
  return *by_worth;
}

}  // namespace warmstone
