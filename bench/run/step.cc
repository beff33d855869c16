#include "bench/run/step.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "cli/console.h"
#include "util/text.h"

namespace warmstone {

Status ContinueLoading(std::string_view what, double fraction_done) {
  if (Interrupted()) return {StatusCode::kClosed, "interrupted"};
  static constinit std::atomic<TimePoint> next_shown = TimePoint::min();
  const TimePoint now = SystemClock().Now();
  if (now >= next_shown.load()) {
    next_shown = now + std::chrono::milliseconds(500);
    ShowProgress("loading " + std::string(what) + ": " +
                 std::to_string(std::lround(100 * fraction_done)) + "%");
  }
  return {};
}

size_t StepUse::Count(std::string_view name) const {
  return std::ranges::count(steps, name, &Step::name);
}

Result<std::vector<Step>> ParseSteps(std::string_view list, std::span<const Step> known) {
  std::vector<std::string_view> names;
  names.reserve(known.size());
  for (const Step& step : known) names.push_back(step.name);

  std::vector<Step> steps;
  for (const std::string_view piece : Split(list, ',')) {
    const std::string_view name = Trim(piece);
    if (name.empty()) continue;
    const auto step = std::ranges::find(known, name, &Step::name);
    if (step == known.end()) return UnknownWord("benchmark", name, names);
    steps.push_back(*step);
  }
  return steps;
}

}  // namespace warmstone
