// The programs' command lines, in gflags' spellings: --num=5, --num 5, -num 5, --nosync,
// --cache-size=1G, --flagfile=FILE and --undefok=a,b. Of two values for a flag, the later counts.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

using FlagValue = std::variant<bool, int64_t, double, std::string>;

// Names and values, in the order given. A Boolean value is "true" or "false".
using GivenFlags = std::vector<std::pair<std::string, std::string>>;

// Both ends are allowed.
template <typename Number>
struct Range {
  Number least = 0;
  Number most = std::numeric_limits<Number>::max();
};

struct Flag {
  std::string name;
  std::string placeholder;  // For its value in the help. Empty for a Boolean flag.
  std::string help;
  std::function<Status(std::string_view text)> set;
  std::function<FlagValue()> get;
  std::string group;
};

// Binds flags to variables, which must outlive it. What a variable holds when it is bound is the
// flag's default. --help, --version, --flagfile and --undefok are built in. One thread at a time.
class FlagSet {
 public:
  // The help starts with `introduction`, then shows `program` and `synopsis` as the usage.
  FlagSet(std::string program, std::string synopsis, std::string introduction);
  FlagSet(const FlagSet&) = delete;
  FlagSet& operator=(const FlagSet&) = delete;

  // The heading in the help of the flags that follow.
  void Group(std::string title) { group_ = std::move(title); }

  void Bool(std::string name, bool& target, std::string help);
  // Decimal, or hexadecimal after "0x".
  void Integer(std::string name, int64_t& target, Range<int64_t> range, std::string help);
  // An integer, or bytes with a unit such as "64M".
  void Size(std::string name, uint64_t& target, Range<int64_t> range, std::string help);
  void Real(std::string name, double& target, Range<double> range, std::string help);
  void Text(std::string name, std::string& target, std::string placeholder, std::string help);
  // One of `words`, typed in any case.
  void Choice(std::string name, std::string& target, std::vector<std::string_view> words,
              const std::string& help);

  // Sets the variables from `arguments`, which exclude the program's name, and returns those that
  // are not flags. Every error is the user's, and names the flag and any file and line.
  Result<std::vector<std::string>> Parse(std::span<const std::string> arguments);
  // Sets one variable, as "--name=value" would. `name` is spelled with underscores.
  Status Set(const std::string& name, std::string value);

  bool help_wanted() const { return help_wanted_; }
  bool version_wanted() const { return version_wanted_; }
  bool given(std::string_view name) const;
  // What was set, with flag files read.
  const GivenFlags& given() const { return given_; }
  // Without the built-in ones, in the order of binding.
  std::span<const Flag> flags() const { return std::span(flags_).subspan(built_in_count_); }

  // Call it before Parse(), or it shows the given values as the defaults.
  std::string Help() const;

 private:
  void Add(Flag flag);

  std::string program_;
  std::string synopsis_;
  std::string introduction_;
  std::string group_;
  std::vector<Flag> flags_;
  GivenFlags given_;
  size_t built_in_count_ = 0;
  bool help_wanted_ = false;
  bool version_wanted_ = false;
  // The rewriting of spellings acts on these two.
  std::string flag_files_;
  std::string undefined_ok_;
};

}  // namespace warmstone
