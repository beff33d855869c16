#include "cli/flags.h"

#include <algorithm>
#include <charconv>
#include <cxxopts.hpp>
#include <optional>
#include <sstream>
#include <utility>

#include "cli/gflags_spelling.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr size_t kHelpColumns = 100;

template <typename Value>
std::string ToText(const Value& value) {
  std::ostringstream text;
  text << std::boolalpha << value;
  return text.str();
}

template <typename Number, typename... Format>
std::optional<Number> ParseWhole(std::string_view text, Format... format) {
  Number number{};
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, number, format...);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  return hexadecimal ? ParseWhole<int64_t>(text.substr(2), 16) : ParseWhole<int64_t>(text);
}

std::optional<bool> ParseBool(std::string_view text) {
  const std::string word = ToLowerAscii(text);
  for (const char* yes : {"true", "t", "yes", "y", "1"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "f", "no", "n", "0"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

template <typename Number>
Status CheckRange(Number number, Range<Number> range, std::string_view text) {
  if (number >= range.least && number <= range.most) return {};
  if (number > range.most) {
    return InvalidArgument("at most " + ToText(range.most) + " is allowed, not " + Quote(text));
  }
  return InvalidArgument("at least " + ToText(range.least) + " is needed, not " + Quote(text));
}

std::string DescribeDefault(const Flag& flag) {
  const FlagValue value = flag.get();
  std::string text = std::visit([](const auto& held) { return ToText(held); }, value);
  if (text.empty() || text == "false") return "";
  if (const auto* bytes = std::get_if<int64_t>(&value); bytes && flag.placeholder == "SIZE") {
    text = FormatSize(static_cast<uint64_t>(*bytes));
  }
  return " (default: " + text + ")";
}

}  // namespace

FlagSet::FlagSet(std::string program, std::string synopsis, std::string introduction)
    : program_(std::move(program)),
      synopsis_(std::move(synopsis)),
      introduction_(std::move(introduction)) {
  Bool("help", help_wanted_, "Print this help");
  Bool("version", version_wanted_, "Print the version");
  Text("flagfile", flag_files_, "FILE", "Read more flags, one --flag=value a line");
  Text("undefok", undefined_ok_, "NAME,...", "Ignore these flags if they are unknown");
  built_in_count_ = flags_.size();
}

void FlagSet::Add(Flag flag) {
  flag.group = group_;
  flags_.push_back(std::move(flag));
}

void FlagSet::Bool(std::string name, bool& target, std::string help) {
  const auto set = [&target](std::string_view text) {
    target = text == "true";
    return Status();
  };
  Add({std::move(name), "", std::move(help), set, [&target] { return target; }});
}

void FlagSet::Integer(std::string name, int64_t& target, Range<int64_t> range, std::string help) {
  const auto set = [&target, range](std::string_view text) {
    const std::optional<int64_t> number = ParseInteger(Trim(text));
    if (!number) return InvalidArgument(Quote(text) + " is not a 64-bit integer");
    target = *number;
    return CheckRange(target, range, text);
  };
  Add({std::move(name), "N", std::move(help), set, [&target] { return target; }});
}

void FlagSet::Size(std::string name, uint64_t& target, Range<int64_t> range, std::string help) {
  const auto set = [&target, range](std::string_view text) {
    const int64_t plain = ParseInteger(Trim(text)).value_or(-1);
    const Result<uint64_t> bytes = plain >= 0 ? static_cast<uint64_t>(plain) : ParseSize(text);
    if (!bytes.ok()) return bytes.status();
    target = *bytes;
    return CheckRange<uint64_t>(
        target, {static_cast<uint64_t>(range.least), static_cast<uint64_t>(range.most)}, text);
  };
  const auto get = [&target] { return static_cast<int64_t>(target); };
  Add({std::move(name), "SIZE", std::move(help), set, get});
}

void FlagSet::Real(std::string name, double& target, Range<double> range, std::string help) {
  const auto set = [&target, range](std::string_view text) {
    const std::optional<double> number = ParseWhole<double>(Trim(text));
    if (!number) return InvalidArgument(Quote(text) + " is not a number");
    target = *number;
    return CheckRange(target, range, text);
  };
  Add({std::move(name), "X", std::move(help), set, [&target] { return target; }});
}

void FlagSet::Text(std::string name, std::string& target, std::string placeholder,
                   std::string help) {
  const auto set = [&target](std::string_view text) {
    target = text;
    return Status();
  };
  Add({std::move(name), std::move(placeholder), std::move(help), set,
       [&target] { return target; }});
}

void FlagSet::Choice(std::string name, std::string& target, std::vector<std::string_view> words,
                     const std::string& help) {
  std::string listed;
  for (const std::string_view word : words)
    listed.append(listed.empty() ? ": " : ", ").append(word);
  const auto set = [&target, words = std::move(words)](std::string_view text) {
    target = ToLowerAscii(Trim(text));
    const bool known = std::find(words.begin(), words.end(), target) != words.end();
    return known ? Status() : UnknownWord("value", text, words);
  };
  Add({std::move(name), "NAME", help + listed, set, [&target] { return target; }});
}

Result<std::vector<std::string>> FlagSet::Parse(std::span<const std::string> arguments) {
  Result<PlainArguments> plain = RewriteGflagsSpellings(arguments, flags_);
  if (!plain.ok()) return plain.status();
  for (const auto& [name, value, origin] : plain->assignments) {
    if (const Status set = Set(name, value); !set.ok())
      return InvalidArgument(origin + set.message());
  }
  return std::move(plain->operands);
}

Status FlagSet::Set(const std::string& name, std::string value) {
  const auto flag = std::ranges::find(flags_, name, &Flag::name);
  if (flag == flags_.end()) return InvalidArgument("unknown flag " + Quote("--" + name));
  if (flag->placeholder.empty()) {
    const std::optional<bool> on = ParseBool(value);
    if (!on) return InvalidArgument("--" + name + " is true or false");
    value = ToText(*on);
  }
  given_.emplace_back(name, value);
  const Status set = flag->set(value);
  return set.ok() ? set : InvalidArgument("--" + name + ": " + set.message());
}

bool FlagSet::given(std::string_view name) const {
  return std::ranges::count(given_, name, &GivenFlags::value_type::first) > 0;
}

// cxxopts only lays the help out: it cannot read gflags' spellings.
std::string FlagSet::Help() const {
  cxxopts::Options options(program_, introduction_);
  std::vector<std::string> groups;
  for (const Flag& flag : flags_) {
    if (groups.empty() || groups.back() != flag.group) groups.push_back(flag.group);
    std::shared_ptr<const cxxopts::Value> value = cxxopts::value<std::string>();
    if (flag.placeholder.empty()) value = cxxopts::value<bool>();
    options.add_option(flag.group, "", flag.name, flag.help + DescribeDefault(flag), value,
                       flag.placeholder);
  }
  return options.custom_help(synopsis_).set_width(kHelpColumns).help(groups);
}

}  // namespace warmstone
