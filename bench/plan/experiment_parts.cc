#include "bench/plan/experiment_parts.h"

#include <cstdlib>
#include <map>

#include "bench/dss/operators/spill_space.h"
#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

struct OwnDevices {
  std::optional<std::string> data;
  bool flash = false;

  // `text` is a configuration or a side's name, and its data device ends at one of `ends`.
  std::string Replace(const std::string& text, std::string_view ends) const {
    const std::string rest = text.substr(std::min(text.find_first_of(ends), text.size()));
    if (data && text.starts_with("hdd")) return *data + rest;
    const bool all_flash = text.starts_with("ssd") || text.starts_with("nvme");
    return flash && all_flash ? "flash" + rest : text;
  }
  std::string Rename(const std::string& name) const { return Replace(name, "+ ,"); }

  void ApplyTo(FlagList& flags) const {
    const std::optional<std::string> list = flags.Find("compare");
    if (!list || (!data && !flash)) return;
    std::string replaced;
    for (const std::string& entry : SplitComparison(*list)) replaced += Replace(entry, "+") + ";";
    flags.Set("compare", replaced);
    flags.Remove("data_device");
  }
};

Status AddDeclared(const std::string& text, FlagList& flags) {
  std::vector<std::string> words;
  for (const std::string_view word : Split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  if (words.empty()) return {};
  const Result<Arguments> arguments = ReadArguments(words);
  return arguments.ok() ? flags.Add(arguments->flags) : arguments.status();
}

// A small scale must not take a flag below what it accepts.
uint64_t LeastOf(std::string_view flag) {
  if (flag == "flash_size") return kMinFlashDeviceBytes;
  return flag == "work_memory" ? tpch::kLeastWorkMemory : 1;
}

Result<FlagList> DeclaredFlags(const Experiment& experiment, const Part& part, const Side& side,
                               bool quick, double scale) {
  std::string text = "--seed=1 " + experiment.flags + " " + part.flags + " " + side.flags;
  if (quick) text += " " + experiment.quick + " " + part.quick + " " + side.quick;
  FlagList flags;
  if (scale != 1) flags.Set("scale", "1");
  WARMSTONE_RETURN_IF_ERROR(AddDeclared(text, flags));

  std::vector<std::string> scaled = {"scale", "num", "cache_size", "flash_size", "warmup_reads"};
  scaled.insert(scaled.end(), experiment.also_scaled.begin(), experiment.also_scaled.end());
  for (const std::string& name : scaled) {
    WARMSTONE_RETURN_IF_ERROR(flags.Scale(name, scale, LeastOf(name)));
  }
  return flags;
}

// The side would no longer be what its name says, and might be the same as another.
Status RefuseOverriding(const Side& side, const FlagList& user_flags) {
  FlagList own;
  WARMSTONE_RETURN_IF_ERROR(AddDeclared(side.flags, own));
  // Where the data's device tells the sides apart, the log may go to the user's hardware with it.
  if (own.Remove("compare")) own.Remove("wal_device");
  own.Remove("warmup_reads");
  own.Remove("threads");
  for (const FlagList::Entry& flag : own.entries()) {
    if (!user_flags.Has(flag.name)) continue;
    return InvalidArgument("--" + flag.name + " is what sets the side " + Quote(side.name) +
                           " apart; leave it out, or give sides of your own with --compare");
  }
  return {};
}

// Makes the outline speak of the sides by their present names, and chart only what is swept.
void FitOutline(const OwnDevices& devices, const std::map<std::string, std::string>& names,
                ResolvedPart& part) {
  const auto rename = [&](Selector& selector) {
    const auto known = names.find(selector.config);
    selector.config = known == names.end() ? devices.Rename(selector.config) : known->second;
  };
  const auto rename_both = [&rename](Quantity& quantity) {
    rename(quantity.of);
    if (quantity.over) rename(*quantity.over);
  };
  for (Published& published : part.outline.published) rename_both(published.ours);
  for (Finding& finding : part.outline.findings) rename_both(finding.quantity);
  for (Chart& chart : part.outline.charts) {
    const auto sweeps_x = [&](const ResolvedSide& side) { return side.flags.Sweeps(chart.x); };
    if (chart.x != kOverTime && std::ranges::none_of(part.sides, sweeps_x)) chart.x.clear();
  }
}

}  // namespace

Result<ResolvedPart> ResolvePart(const Experiment& experiment, const Part& part, bool quick,
                                 FlagList user_flags) {
  if (user_flags.Sweeps("scale")) {
    return InvalidArgument("--sweep: an experiment runs at one --scale");
  }
  const double scale = std::strtod(user_flags.Remove("scale").value_or("1").c_str(), nullptr);
  const bool own_sides = user_flags.Has("compare");
  OwnDevices devices;
  if (!own_sides) {
    devices = {user_flags.Find("data_device"), user_flags.Find("flash_device").has_value()};
  }

  ResolvedPart resolved = {{part.title, {}, part.charts, part.published, part.findings}};
  std::map<std::string, std::string> names;
  for (const Side& side : own_sides || part.sides.empty() ? std::vector<Side>(1) : part.sides) {
    WARMSTONE_ASSIGN_OR_RETURN(FlagList flags, DeclaredFlags(experiment, part, side, quick, scale));
    WARMSTONE_RETURN_IF_ERROR(RefuseOverriding(side, user_flags));
    if (own_sides) flags.Remove("data_device");
    flags.Add(user_flags);
    devices.ApplyTo(flags);

    std::string name = devices.Rename(side.name);
    const auto taken = [&](const auto& other) {
      return other.first != side.name && other.second == name;
    };
    if (std::ranges::any_of(names, taken)) name += " (as " + side.name + ")";
    names[side.name] = name;
    resolved.sides.push_back({std::move(name), std::move(flags)});
  }
  FitOutline(devices, names, resolved);
  return resolved;
}

}  // namespace warmstone
