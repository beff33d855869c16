#include "bench/plan/plan.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "bench/flags/flag_list.h"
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

Result<std::vector<Point>> ParsePoints(const FlagList& flags, bool one_of_many) {
  const Result<std::vector<SweepPoint>> sweep = flags.Points();
  if (!sweep.ok()) return sweep.status();
  std::vector<Point> points;
  for (const SweepPoint& point : *sweep) {
    Result<Command> command = ParseCommandLine(point.words, one_of_many || !point.swept.empty());
    if (!command.ok()) return command.status();
    points.push_back({std::make_shared<const Command>(*std::move(command)), point.swept});
  }
  return points;
}

// Unless `name` is empty, it is that of the configuration.
Status AddSessions(const FlagList& flags, const std::string& name, Plan& plan) {
  Result<std::vector<Point>> points = ParsePoints(flags, !plan.outline.experiment.empty());
  if (!points.ok()) return points.status();
  std::map<std::pair<std::string, size_t>, size_t> shared_sessions;
  // Repeats go outermost, so that a change in the machine shows as spread and not as a trend.
  for (int64_t repeat = 0; repeat < points->front().command->repeats; ++repeat) {
    for (Point& point : *points) {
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
  const bool given = flags.Find("seed").value_or("0") != "0";
  if (given || std::ranges::count(flags.SweptFlags(), "seed") > 0) return;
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
      return InvalidArgument("--interleave keeps at most " +
                             std::to_string(kMostInterleavedStores) + " stores open");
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

// Those that the user's flags ask for.
Result<std::vector<const Part*>> ChooseParts(const Experiment& experiment, FlagList& user_flags) {
  const uint64_t number = ParseUnsigned(user_flags.Remove("part").value_or("0")).value_or(0);
  if (number > experiment.parts.size()) {
    return InvalidArgument("--part: " + experiment.name + " has only " +
                           std::to_string(experiment.parts.size()));
  }
  std::vector<const Part*> parts;
  for (const Part& part : experiment.parts) {
    if (number > 0 && &part != &experiment.parts[number - 1]) continue;
    if (part.only_with.empty() || std::ranges::count(user_flags.Names(), part.only_with) > 0) {
      parts.push_back(&part);
    } else if (number > 0) {
      return InvalidArgument("--part: this one needs --" + part.only_with);
    }
  }
  return parts;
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

Result<Plan> PlanExperiment(const std::string& name, bool quick, FlagList user_flags) {
  if (name == "list") return Plan{.text_to_print = ListExperiments()};
  const Result<const Experiment*> found = FindExperiment(name);
  if (!found.ok()) return found.status();
  const Experiment& experiment = **found;
  Plan plan = {.outline = {experiment.name, experiment.title, experiment.study, experiment.notes}};
  plan.outline.quick = quick;
  const Result<std::vector<const Part*>> parts = ChooseParts(experiment, user_flags);
  if (!parts.ok()) return parts.status();
  for (const Part* declared : *parts) {
    Result<ResolvedPart> part = ResolvePart(experiment, *declared, quick, user_flags);
    if (!part.ok()) return part.status();
    plan.outline.parts.push_back(std::move(part->outline));
    for (ResolvedSide& side : part->sides) WARMSTONE_RETURN_IF_ERROR(AddSide(side, plan));
    WARMSTONE_RETURN_IF_ERROR(CheckSides(plan));
  }
  return plan;
}

}  // namespace

Result<Plan> MakePlan(std::span<const std::string> words) {
  const Result<Arguments> arguments = ReadArguments(words);
  if (!arguments.ok()) return arguments.status();
  if (!arguments->text_to_print.empty()) return Plan{.text_to_print = arguments->text_to_print};
  FlagList flags;
  WARMSTONE_RETURN_IF_ERROR(flags.Add(arguments->flags));

  const bool quick = flags.Remove("quick") == "true";
  if (const std::optional<std::string> name = flags.Remove("experiment")) {
    return PlanExperiment(*name, quick, flags);
  }
  if (quick) return InvalidArgument("--quick shortens an --experiment; name one");
  if (flags.Find("part")) return InvalidArgument("--part picks from an --experiment; name one");
  // Even if a later flag has replaced the only sweep, the user counts on scratch data.
  const bool compares =
      !flags.SweptFlags().empty() || flags.Find("compare") || flags.Find("repeats");
  if (!compares && AsksForComparison(arguments->flags)) flags.Set("repeats", "1");
  FixSeed(flags);
  Plan plan;
  plan.outline.parts.push_back({.commands = {flags.CommandLine()}});
  WARMSTONE_RETURN_IF_ERROR(AddSessions(flags, "", plan));
  WARMSTONE_RETURN_IF_ERROR(CheckSides(plan));
  return plan;
}

}  // namespace warmstone
