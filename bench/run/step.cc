#include "bench/run/step.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "cli/console.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {

Workload ClientGroup::Make(std::vector<std::string> request_kinds, const Factory& new_client) {
  Workload workload = {.request_kinds = std::move(request_kinds), .limits = limits};
  for (int64_t i = 0; i < count; ++i) workload.clients.push_back(new_client(seeds.Next()));
  return workload;
}

Workload OneClient(std::string kind, std::unique_ptr<Client> client) {
  return ClientGroup().Make({std::move(kind)},
                            [&](uint64_t /*seed*/) { return std::move(client); });
}

Workload OneRequest(std::string kind, std::function<Result<Tally>()> request) {
  auto issue = [left = std::move(request)](uint64_t /*most_ops*/, Outcome& outcome) mutable {
    const Result<Tally> done = left ? std::exchange(left, nullptr)() : Tally();
    outcome.tally = done.value_or({});
    return done.status();
  };
  return OneClient(std::move(kind), NewClient(std::move(issue)));
}

Workload Once(std::string kind, std::function<Status()> action) {
  auto issue = [act = std::move(action)](uint64_t /*most_ops*/, Outcome& /*one*/) { return act(); };
  Workload workload = OneClient(std::move(kind), NewClient(std::move(issue)));
  workload.limits.total_ops = 1;
  return workload;
}

Status CheckNotInterrupted() {
  return Interrupted() ? Status(StatusCode::kClosed, "interrupted") : Status();
}

Status ContinueLoading(std::string_view what, double fraction_done) {
  WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
  static constinit std::atomic<TimePoint> next_shown = TimePoint::min();
  const TimePoint now = SystemClock().Now();
  if (now >= next_shown.load()) {
    next_shown = now + std::chrono::milliseconds(500);
    ShowProgress(fmt::format("loading {}: {}%", what, std::lround(100 * fraction_done)));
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
