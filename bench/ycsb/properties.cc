#include "bench/ycsb/properties.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

#include "cli/flags.h"
#include "cli/text_file.h"
#include "util/errors.h"
#include "util/text.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

constexpr size_t kLongestPropertyBytes = 4096;
constexpr int64_t kMostRecordBytes = 64 * kMiB;

// These are about YCSB's own classes and output.
constexpr auto kIrrelevant = std::to_array<std::string_view>(
    {"workload", "db", "table", "columnfamily", "exporter", "exportfile", "measurementtype",
     "status", "label", "debug", "dotransactions", "fieldnameprefix", "fieldlengthhistogram",
     "reportlatencyforeacherror", "latencytrackederrors", "core_workload_insertion_retry_limit",
     "core_workload_insertion_retry_interval", "readallfieldsbyname"});

struct UnusedProperty {
  std::string_view name;
  std::string_view idle_value;  // With which it changes nothing in YCSB either.
  std::string_view advice;
};

constexpr auto kUnused = std::to_array<UnusedProperty>({
    {"threadcount", "", "give --threads"},
    {"target", "0", "give --rate"},
    {"insertstart", "0", "one process loads every record"},
    {"insertcount", "", "one process loads every record"},
    {"dataintegrity", "false", "only the layout of a record is checked"},
    {"maxscanrate", "0", "it is for Cloud Bigtable"},
    {"scanoptimelimit", "0", "it is for Cloud Bigtable"},
    {"discardscannedrecord", "false", "it is for Cloud Bigtable"},
});

// Properties are typed, and their errors worded, as flags are.
void BindProperties(FlagSet& set, YcsbProperties& to) {
  constexpr int64_t kMostInt = std::numeric_limits<int>::max();
  constexpr Range<int64_t> kLength = {1, kMostInt};
  constexpr Range<double> kWeight = {0, 1e9};
  set.Integer("recordcount", to.recordcount, {0, int64_t{1} << 48}, "");
  set.Integer("operationcount", to.operationcount, {}, "");
  set.Integer("maxexecutiontime", to.maxexecutiontime, {0, kMostInt}, "");
  set.Integer("fieldcount", to.fieldcount, {1, 100'000}, "");
  set.Integer("fieldlength", to.fieldlength, kLength, "");
  set.Integer("minfieldlength", to.minfieldlength, kLength, "");
  set.Choice("fieldlengthdistribution", to.fieldlengthdistribution,
             {"constant", "uniform", "zipfian"}, "");
  set.Bool("readallfields", to.readallfields, "");
  set.Bool("writeallfields", to.writeallfields, "");
  set.Choice("insertorder", to.insertorder, {"hashed", "ordered"}, "");
  set.Integer("zeropadding", to.zeropadding, {0, 1000}, "");
  set.Real("readproportion", to.readproportion, kWeight, "");
  set.Real("updateproportion", to.updateproportion, kWeight, "");
  set.Real("insertproportion", to.insertproportion, kWeight, "");
  set.Real("scanproportion", to.scanproportion, kWeight, "");
  set.Real("readmodifywriteproportion", to.readmodifywriteproportion, kWeight, "");
  set.Choice("requestdistribution", to.requestdistribution,
             {"uniform", "zipfian", "latest", "hotspot", "sequential"}, "");
  set.Real("hotspotdatafraction", to.hotspotdatafraction, {0, 1}, "");
  set.Real("hotspotopnfraction", to.hotspotopnfraction, {0, 1}, "");
  set.Integer("minscanlength", to.minscanlength, kLength, "");
  set.Integer("maxscanlength", to.maxscanlength, kLength, "");
  set.Choice("scanlengthdistribution", to.scanlengthdistribution, {"uniform", "zipfian"}, "");
}

Status SetProperty(YcsbProperties& properties, const std::string& name, const std::string& value) {
  FlagSet set("", "", "");
  BindProperties(set, properties);
  std::vector<std::string_view> names;
  for (const Flag& flag : set.flags()) {
    names.push_back(flag.name);
    if (flag.name != name) continue;
    const bool is_switch = flag.placeholder.empty();
    const std::string text = is_switch ? ToLowerAscii(value) : value;
    const Status status = is_switch && text != "true" && text != "false"
                              ? InvalidArgument(Quote(value) + " is neither true nor false")
                              : flag.set(text);
    return status.ok() ? status : InvalidArgument(name + ": " + status.message());
  }
  return UnknownWord("property", name, names);
}

// With the lines that a final backslash continues it on. Empty for a comment.
Result<std::string> WholeLine(TextFile& file) {
  std::string line(Trim(file.line()));
  if (line.starts_with('#') || line.starts_with('!')) return std::string();
  // Two backslashes stand for one, and continue nothing.
  const auto goes_on = [&line] {
    return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
  };
  while (goes_on() && line.size() <= kLongestPropertyBytes) {
    line.pop_back();
    const uint64_t number = file.line_number();
    if (!file.Next()) break;
    if (file.line_number() > number + 1) {
      return file.Error(number, "the backslash continues this line, but the next is empty");
    }
    line += Trim(file.line());
  }
  if (line.size() > kLongestPropertyBytes) return file.Error("a property is at most 4 KiB");
  return line;
}

// "recordcont 5" and "readproportion0.5" are mistyped properties, and no titles.
bool HasFigure(std::string_view name, std::string_view value) {
  const std::string_view last = value.empty() ? name : value;
  return last.find(' ') == last.npos && last.find_first_of("0123456789") != last.npos;
}

}  // namespace

YcsbProperties CoreYcsbWorkload(char letter) {
  YcsbProperties core = {.updateproportion = 0, .requestdistribution = "zipfian"};
  switch (letter) {
    case 'a': core.readproportion = core.updateproportion = 0.5; break;
    case 'b': core.updateproportion = 0.05; break;
    case 'c': core.readproportion = 1; break;
    case 'd':
      core.insertproportion = 0.05;
      core.requestdistribution = "latest";
      break;
    case 'e':
      core.scanproportion = std::exchange(core.readproportion, 0);
      core.insertproportion = 0.05;
      core.maxscanlength = 100;
      break;
    case 'f': core.readproportion = core.readmodifywriteproportion = 0.5; break;
    default: return {};
  }
  return core;
}

Status YcsbOverrides::Read(const std::string& path) {
  WARMSTONE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(path));
  int headings = 0;
  bool any_property = false;
  const auto warn = [&](const std::string& text) {
    warnings_.push_back(file.Error(text).message());
  };
  while (file.Next()) {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string line, WholeLine(file));
    if (line.empty()) continue;
    const size_t name_end = std::min(line.find_first_of("=: \t"), line.size());
    const std::string name = ToLowerAscii(line.substr(0, name_end));
    std::string_view value = Trim(std::string_view(line).substr(name_end));
    const bool assigns = value.starts_with('=') || value.starts_with(':');
    if (assigns) value = Trim(value.substr(1));

    if (name == "workload" &&
        (value.ends_with("TimeSeriesWorkload") || value.ends_with("RestWorkload"))) {
      return file.Error("only YCSB's CoreWorkload can be run, not " + Quote(value));
    }
    const auto* const unused = std::ranges::find(kUnused, name, &UnusedProperty::name);
    if (unused != kUnused.end()) {
      if (value != unused->idle_value) warn(name + " is ignored; " + std::string(unused->advice));
      continue;
    }
    // A name with a dot belongs to some database's binding.
    const bool of_binding = name.find('.') != std::string::npos && (assigns || !value.empty());
    if (of_binding || std::ranges::count(kIrrelevant, name) > 0) continue;
    YcsbProperties trial;
    if (const Status status = SetProperty(trial, name, std::string(value)); !status.ok()) {
      const bool is_title = !any_property && !assigns && status.message().starts_with("unknown") &&
                            !HasFigure(name, value) && headings++ < TextFile::kMostHeadings;
      if (!is_title) return file.Error(status.message());
      warn("skipped as a heading: " + Quote(line));
      continue;
    }
    any_property = true;
    std::erase_if(values_, [&name](const auto& earlier) { return earlier.first == name; });
    values_.emplace_back(name, value);
  }
  WARMSTONE_RETURN_IF_ERROR(file.status());
  return any_property ? Status() : file.Error("the file ends without any workload property");
}

Result<YcsbProperties> YcsbOverrides::Over(YcsbProperties base) const {
  for (const auto& [name, value] : values_) {
    WARMSTONE_RETURN_IF_ERROR(SetProperty(base, name, value));
  }
  const double weights = base.readproportion + base.updateproportion + base.insertproportion +
                         base.scanproportion + base.readmodifywriteproportion;
  if (weights <= 0) return InvalidArgument("every proportion is 0");
  if (base.minscanlength > base.maxscanlength) {
    return InvalidArgument("minscanlength is above maxscanlength");
  }
  if (base.minfieldlength > base.fieldlength) {
    return InvalidArgument("minfieldlength is above fieldlength");
  }
  if (base.fieldcount * base.fieldlength > kMostRecordBytes) {
    return InvalidArgument("fieldcount times fieldlength is at most 64 MiB");
  }
  return base;
}

}  // namespace warmstone
