#include "bench/report/part_results.h"

#include <set>

#include "util/text.h"

namespace warmstone {
namespace {

bool Matches(const StepResult& step, const Selector& selector) {
  if (!selector.config.empty() && selector.config != step.side()) return false;
  if (!selector.step.empty() && selector.step != step.name) return false;
  if (selector.position && *selector.position != step.position) return false;
  for (const std::string_view wanted : Split(selector.swept, ' ')) {
    if (!wanted.empty() && std::ranges::count(step.swept, wanted, &SweptValue::AsDeclared) == 0)
      return false;
  }
  return ValueOf(step, metric::kP99Ms).value_or(0) <= selector.most_p99_ms;
}

}  // namespace

std::optional<double> PartResults::Evaluate(const Quantity& quantity) const {
  const char* const rank =
      quantity.metric == metric::kClients ? metric::kClients : metric::kOpsPerSecond;
  const auto value_of = [&](const Selector& selector) {
    const StepResult* best = nullptr;
    for (const StepResult* step : steps) {
      if (!Matches(*step, selector)) continue;
      if (best == nullptr || ValueOf(*step, rank) > ValueOf(*best, rank)) best = step;
    }
    return best == nullptr ? std::nullopt : ValueOf(*best, quantity.metric);
  };
  const std::optional<double> value = value_of(quantity.of);
  if (!value || !quantity.over) return value;
  const double divisor = value_of(*quantity.over).value_or(0);
  return divisor > 0 ? std::optional(*value / divisor) : std::nullopt;
}

std::vector<PartResults> PartsOf(const Results& results) {
  std::vector<PartResults> parts;
  for (const PartOutline& outline : results.outline.parts) {
    StepList steps;
    for (const StepResult& step : results.steps) {
      if (step.part == parts.size() && step.IsMeasured()) steps.push_back(&step);
    }
    const std::vector<std::string> points = Distinct(steps, &StepResult::SweptText);
    std::ranges::stable_sort(steps, {}, [&points](const StepResult* step) {
      return std::pair(step->position, std::ranges::find(points, step->SweptText()));
    });
    parts.push_back(
        {results, outline, parts.size(), steps, std::ranges::any_of(steps, &StepResult::emulated)});
  }
  return parts;
}

std::vector<std::string> SweptFlagsOf(const StepList& steps) {
  std::vector<std::string> flags;
  for (const StepResult* step : steps) {
    for (const SweptValue& value : step->swept) AddIfAbsent(flags, value.flag);
  }
  return flags;
}

std::string StepLabel(const StepResult& step, const StepList& steps) {
  std::set<size_t> positions;
  for (const StepResult* other : steps) {
    if (other->name == step.name && other->side() == step.side()) positions.insert(other->position);
  }
  const auto turn = std::distance(positions.begin(), positions.upper_bound(step.position));
  return positions.size() < 2 ? step.name : step.name + " #" + std::to_string(turn);
}

}  // namespace warmstone
