#include "bench/flags/flag_list.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr size_t kMostSweepPoints = 1000;

std::optional<double> NumberOrSize(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, number);
  if (read.ec == std::errc() && read.ptr == end && std::isfinite(number)) return number;
  const Result<uint64_t> bytes = ParseSize(text);
  return bytes.ok() ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
}

SweptValue FlagValueFrom(const std::string& flag, std::string_view text) {
  return {flag, std::string(text), NumberOrSize(text), std::string(text)};
}

// Exact, unlike FormatSize().
std::string SpellSize(uint64_t bytes) {
  if (bytes % kGiB == 0) return fmt::format("{}G", bytes / kGiB);
  if (bytes % kMiB == 0) return fmt::format("{}M", bytes / kMiB);
  return bytes % kKiB == 0 ? fmt::format("{}K", bytes / kKiB) : std::to_string(bytes);
}

std::string QuoteForShell(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_=+:,./%@").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

Status FlagList::Add(const GivenFlags& flags) {
  for (const auto& [name, value] : flags) {
    if (name != "sweep") {
      Set(name, value);
    } else if (const Status added = AddSweep(value); !added.ok()) {
      return InvalidArgument("--sweep: " + added.message());
    }
  }
  return {};
}

void FlagList::Add(const FlagList& later) {
  for (const Entry& entry : later.entries_) Replace(entry);
}

void FlagList::Set(const std::string& name, const std::string& value) {
  Replace({name, {FlagValueFrom(name, value)}});
}

void FlagList::Replace(Entry entry) {
  Remove(entry.name);
  entries_.push_back(std::move(entry));
}

Status FlagList::AddSweep(std::string_view text) {
  const size_t equals = text.find('=');
  std::string name(Trim(text.substr(0, equals)));
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '-', '_');
  const std::string_view list = equals == std::string_view::npos ? "" : text.substr(equals + 1);

  Entry entry = {.name = name, .swept = true};
  for (const std::string_view piece : Split(list, list.find(';') == list.npos ? ',' : ';')) {
    if (Trim(piece).empty()) continue;
    SweptValue value = FlagValueFrom(name, Trim(piece));
    if (std::ranges::count(entry.values, value) > 0) {
      return InvalidArgument(Quote(value.text) + " is given twice; see --repeats");
    }
    entry.values.push_back(std::move(value));
  }
  if (name.empty() || entry.values.empty()) {
    return InvalidArgument("expected a flag and its values, such as threads=1,8,64");
  }
  WARMSTONE_ASSIGN_OR_RETURN(const FlagTraits traits, TraitsOf(name));
  if (traits.group == kComparingFlags || traits.group == kReportingFlags) {
    return InvalidArgument("--" + name + " cannot be swept");
  }
  Replace(std::move(entry));
  return {};
}

std::optional<std::string> FlagList::Remove(std::string_view name) {
  std::optional<std::string> value = Find(name);
  std::erase_if(entries_, [name](const Entry& entry) { return entry.name == name; });
  return value;
}

std::optional<std::string> FlagList::Find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry == entries_.end() || entry->swept) return std::nullopt;
  return entry->values[0].text;
}

Status FlagList::Scale(std::string_view name, double factor, uint64_t least) {
  const Result<FlagTraits> traits = TraitsOf(name);
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (!traits.ok() || entry == entries_.end() || factor == 1) return traits.status();
  for (SweptValue& value : entry->values) {
    if (!value.number || *value.number <= 0) continue;
    const double scaled = *value.number * factor;
    if (traits->fractional) {
      value.text = fmt::format("{:.12g}", scaled);
    } else {
      const auto whole = std::max(static_cast<uint64_t>(std::min(scaled + 0.5, 0x1p62)), least);
      value.text = ParseUnsigned(value.text) ? std::to_string(whole) : SpellSize(whole);
    }
    value.number = NumberOrSize(value.text);
  }
  return {};
}

Result<std::vector<Point>> FlagList::Points(bool one_of_many) const {
  size_t count = 1;
  for (const Entry& entry : entries_) {
    count *= entry.values.size();
    if (count <= kMostSweepPoints) continue;
    return InvalidArgument(fmt::format("--sweep: at most {} combinations", kMostSweepPoints));
  }
  std::vector<Point> points(count);
  for (size_t i = 0; i < count; ++i) {
    GivenFlags flags;
    size_t stride = count;
    for (const Entry& entry : entries_) {
      stride /= entry.values.size();
      const SweptValue& value = entry.values[i / stride % entry.values.size()];
      flags.emplace_back(entry.name, value.text);
      if (entry.swept) points[i].swept.push_back(value);
    }
    WARMSTONE_ASSIGN_OR_RETURN(Command command,
                               MakeCommand(flags, one_of_many || !points[i].swept.empty()));
    points[i].command = std::make_shared<const Command>(std::move(command));
  }
  return points;
}

std::string FlagList::CommandLine() const {
  std::string line = "warmstone_bench";
  for (const Entry& entry : entries_) {
    const bool report = TraitsOf(entry.name).value_or({}).group == kReportingFlags;
    if (report && entry.name != "sample_seconds") continue;
    const bool commas = std::ranges::any_of(entry.values, [](const SweptValue& value) {
      return value.text.find(',') != std::string::npos;
    });
    std::string word = (entry.swept ? "--sweep=" : "--") + entry.name + "=";
    for (const SweptValue& value : entry.values) word.append(value.text).append(commas ? ";" : ",");
    if (!entry.swept || !commas) word.pop_back();
    if (!entry.swept && entry.values[0].text == "true") word = "--" + entry.name;
    line.append(" ").append(QuoteForShell(word));
  }
  return line;
}

}  // namespace warmstone
