#include "bench/plan/plan.h"

#include <fmt/format.h>

#include <chrono>
#include <map>

#include "bench/plan/experiment_parts.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr size_t kMostInterleavedStores = 16;

// The given flags that reach at least as far as `reach`, in an order of their own.
std::string FlagsReaching(const Command& command, FlagReach reach) {
  std::string key;
  for (const auto& [name, value] : std::map(command.given.begin(), command.given.end())) {
    if (TraitsOf(name).value_or({}).reach > reach) continue;
    key.append(name).append("=").append(value).push_back('\0');
  }
  return key;
}

std::string DataKey(const Command& command) {
  std::string key = FlagsReaching(command, FlagReach::kData);
  for (size_t i = 0; i < command.CountLoadingSteps(); ++i) {
    key.append(command.steps[i].name).append(",");
  }
  return key;
}

// Without a warm-up, the first run on a store would be cold and the others warm.
bool CanShareStore(const Command& command) {
  const auto steady = [&run = command.run](const Step& step) {
    if (step.role == StepRole::kRead) return run.warmup_reads > 0 && !step.sequential;
    if (step.role == StepRole::kWrite) return run.warmup_writes > 0 && !step.sequential;
    return step.role == StepRole::kDevice || step.role == StepRole::kStats;
  };
  return std::ranges::all_of(std::span(command.steps).subspan(command.CountLoadingSteps()), steady);
}

// Unless `name` is empty, it is that of the configuration.
Status AddSessions(const FlagList& flags, const std::string& name, Plan& plan) {
  WARMSTONE_ASSIGN_OR_RETURN(auto points, flags.Points(!plan.outline.experiment.empty()));
  std::map<std::pair<std::string, size_t>, size_t> shared_sessions;
  // Repeats go outermost, so that a change in the machine shows as spread and not as a trend.
  for (int64_t repeat = 0; repeat < points.front().command->repeats; ++repeat) {
    for (Point& point : points) {
      point.repeat = repeat;
      const Command& command = *point.command;
      for (size_t side = 0; side < command.configurations.size(); ++side) {
        size_t index = plan.sessions.size();
        if (CanShareStore(command)) {
          const std::pair key(FlagsReaching(command, FlagReach::kCaches), side);
          index = shared_sessions.try_emplace(key, index).first->second;
        }
        if (index == plan.sessions.size()) {
          plan.sessions.push_back(
              {plan.outline.parts.size() - 1, command.configurations[side], DataKey(command)});
          if (!name.empty()) plan.sessions.back().configuration.name = name;
        }
        plan.sessions[index].points.push_back(point);
      }
    }
  }
  return {};
}

// Every run has to get the same.
void FixSeed(FlagList& flags) {
  if (flags.Find("seed").value_or("0") != "0" || flags.Sweeps("seed")) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  flags.Set("seed", std::to_string(now / std::chrono::microseconds(1)));
}

// Of the last part, once it has all its sessions.
Status CheckSides(Plan& plan) {
  bool data_on_real_disk = false;
  bool data_on_flash_without_path = false;
  bool cache_real_by_default = false;
  size_t interleaved = 0;
  for (const Session& session : plan.sessions) {
    if (session.part + 1 != plan.outline.parts.size()) continue;
    if (session.command().interleave && !CanShareStore(session.command())) {
      return InvalidArgument(
          "--interleave needs steps that can be repeated on one store: give --fast_load and a "
          "warm-up, and leave out steps such as reopen");
    }
    if (session.command().interleave && ++interleaved > kMostInterleavedStores) {
      return InvalidArgument(
          fmt::format("--interleave keeps at most {} stores open", kMostInterleavedStores));
    }
    const Configuration& side = session.configuration;
    if (side.data.emulated()) {
      cache_real_by_default |= session.command().scratch && side.name.ends_with("+flash") &&
                               !session.command().Gives("flash_device");
    } else if (side.data_on_flash) {
      data_on_flash_without_path |= side.flash_directory.empty();
    } else {
      data_on_real_disk = true;
    }
  }
  if (data_on_real_disk && data_on_flash_without_path) {
    return InvalidArgument("real and flash would be the same device; give --flash_path");
  }
  if (cache_real_by_default && plan.warnings.empty()) {
    plan.warnings.emplace_back(
        "the flash cache is on the real device, beside emulated disks; give --flash_device=ssd to "
        "emulate it too, or --flash_device=real if that is meant");
  }
  return {};
}

// A declared side that cannot work at this size is left out, and the report says why.
Status AddSide(ResolvedSide& side, Plan& plan) {
  FixSeed(side.flags);
  Status added = AddSessions(side.flags, side.name, plan);
  if (added.ok()) plan.outline.parts.back().commands.push_back(side.flags.CommandLine());
  if (added.code() != StatusCode::kNotSupported || side.name.empty()) return added;
  const std::string note = "Where " + side.name + " is missing: " + added.message() + ".";
  std::vector<std::string>& notes = plan.outline.notes;
  if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  return {};
}

Result<Plan> PlanExperiment(const Experiment& experiment, bool quick, FlagList user_flags) {
  Plan plan = {
      .outline = {experiment.name, experiment.title, experiment.study, experiment.notes, quick}};
  const uint64_t only = ParseUnsigned(user_flags.Remove("part").value_or("0")).value_or(0);
  std::span parts(experiment.parts);
  if (only > parts.size()) {
    return InvalidArgument(fmt::format("--part: {} has only {}", experiment.name, parts.size()));
  }
  for (const Part& declared : only > 0 ? parts.subspan(only - 1, 1) : parts) {
    if (!declared.only_with.empty() && !user_flags.Has(declared.only_with)) {
      if (only == 0) continue;
      return InvalidArgument("--part: this one needs --" + declared.only_with);
    }
    WARMSTONE_ASSIGN_OR_RETURN(auto part, ResolvePart(experiment, declared, quick, user_flags));
    plan.outline.parts.push_back(std::move(part.outline));
    for (ResolvedSide& side : part.sides) WARMSTONE_RETURN_IF_ERROR(AddSide(side, plan));
    WARMSTONE_RETURN_IF_ERROR(CheckSides(plan));
  }
  return plan;
}

Result<Plan> PlanNamedExperiment(const std::string& name, bool quick, const FlagList& user_flags) {
  std::string list;
  std::vector<std::string_view> names = {"list"};
  for (const Experiment& experiment : experiments::All()) {
    if (experiment.name == name) return PlanExperiment(experiment, quick, user_flags);
    list += fmt::format("{:<15} {}\n", experiment.name, experiment.title);
    names.push_back(experiment.name);
  }
  if (name == "list") return Plan{.text_to_print = list};
  return UnknownWord("experiment", name, names);
}

}  // namespace

Result<Plan> MakePlan(std::span<const std::string> words) {
  WARMSTONE_ASSIGN_OR_RETURN(const Arguments arguments, ReadArguments(words));
  if (!arguments.text_to_print.empty()) return Plan{.text_to_print = arguments.text_to_print};
  FlagList flags;
  WARMSTONE_RETURN_IF_ERROR(flags.Add(arguments.flags));

  const bool quick = flags.Remove("quick") == "true";
  if (const std::optional<std::string> name = flags.Remove("experiment")) {
    return PlanNamedExperiment(*name, quick, flags);
  }
  if (quick) return InvalidArgument("--quick shortens an --experiment; name one");
  if (flags.Find("part")) return InvalidArgument("--part picks from an --experiment; name one");
  // Even if a later flag has replaced the only sweep, the user counts on scratch data.
  const bool compares = std::ranges::any_of(flags.entries(), &FlagList::Entry::swept) ||
                        flags.Has("compare") || flags.Has("repeats");
  if (!compares && AsksForComparison(arguments.flags)) flags.Set("repeats", "1");
  FixSeed(flags);
  Plan plan;
  plan.outline.parts.push_back({.commands = {flags.CommandLine()}});
  WARMSTONE_RETURN_IF_ERROR(AddSessions(flags, "", plan));
  WARMSTONE_RETURN_IF_ERROR(CheckSides(plan));
  return plan;
}

}  // namespace warmstone
