#include "bench/report/step_list.h"

#include <fmt/format.h>

#include <set>
#include <tuple>

namespace warmstone {

size_t CountParts(const Results& results) {
  return std::max<size_t>(results.outline.parts.size(), 1);
}

const PartOutline& OutlineOfPart(const Results& results, size_t part) {
  static const PartOutline kUndeclared;
  return part < results.outline.parts.size() ? results.outline.parts[part] : kUndeclared;
}

StepList MeasuredSteps(const Results& results, size_t part) {
  std::vector<std::string> points;
  std::vector<std::tuple<size_t, size_t, const StepResult*>> order;
  for (const StepResult& step : results.steps) {
    if (step.part != part || step.load_only || step.measurement.stopped_early) continue;
    order.emplace_back(step.position, AddIfAbsent(points, step.SweptText()), &step);
  }
  std::sort(order.begin(), order.end());
  StepList steps;
  steps.reserve(order.size());
  for (const auto& entry : order) steps.push_back(std::get<const StepResult*>(entry));
  return steps;
}

bool AnyEmulated(const StepList& steps) {
  return std::any_of(steps.begin(), steps.end(),
                     [](const StepResult* step) { return step->configuration.emulated(); });
}

std::string StepLabel(const StepResult& step, const StepList& steps) {
  std::set<size_t> positions;
  for (const StepResult* other : steps) {
    if (other->name == step.name && other->configuration.name == step.configuration.name) {
      positions.insert(other->position);
    }
  }
  if (positions.size() < 2) return step.name;
  return fmt::format("{} #{}", step.name,
                     std::distance(positions.begin(), positions.upper_bound(step.position)));
}

const SweptValue* FindSwept(const StepResult& step, const std::string& flag) {
  for (const SweptValue& value : step.swept) {
    if (value.flag == flag) return &value;
  }
  return nullptr;
}

}  // namespace warmstone
