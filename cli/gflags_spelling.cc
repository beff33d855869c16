#include "cli/gflags_spelling.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "cli/text_file.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr int kDeepestFlagFiles = 16;

struct Spelling {
  std::string name;
  std::optional<std::string> value;
  std::string origin;
};

bool IsFlag(std::string_view argument) { return argument.size() > 1 && argument[0] == '-'; }

std::string WithUnderscores(std::string_view name) {
  std::string result(name);
  std::replace(result.begin(), result.end(), '-', '_');
  return result;
}

Spelling SplitFlag(std::string_view argument) {
  argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
  const size_t equals = argument.find('=');
  Spelling spelling = {.name = WithUnderscores(argument.substr(0, equals))};
  if (equals != std::string_view::npos) spelling.value = argument.substr(equals + 1);
  if (spelling.name == "h") spelling.name = "help";
  return spelling;
}

// In a flag file a value runs to the end of its line, and would swallow a flag or a comment.
bool IsWrittenForShell(std::string_view value) {
  const auto has = [value](std::string_view part) { return value.find(part) != value.npos; };
  const bool quoted = value.find_first_of("\"'") == 0 && value.back() == value.front();
  return quoted || has(" --") || has("\t--") || has(" # ") || has("\t#") || value.ends_with(" \\");
}

class Rewriter {
 public:
  explicit Rewriter(std::span<const Flag> flags) : flags_(flags) {}

  Result<PlainArguments> Rewrite(std::span<const std::string> arguments) {
    bool flags_ended = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (flags_ended || !IsFlag(arguments[i])) {
        plain_.operands.push_back(arguments[i]);
      } else if (arguments[i] == "--") {
        flags_ended = true;
      } else {
        Spelling spelling = SplitFlag(arguments[i]);
        if (!spelling.value && i + 1 < arguments.size() && TakesNext(spelling, arguments[i + 1])) {
          spelling.value = arguments[++i];
        }
        WARMSTONE_RETURN_IF_ERROR(Take(std::move(spelling), 0));
      }
    }
    // Last, because --undefok may follow the flags that it excuses.
    WARMSTONE_RETURN_IF_ERROR(CheckUnknownFlags());
    return std::move(plain_);
  }

 private:
  const Flag* Find(std::string_view name) const {
    const auto flag = std::ranges::find(flags_, name, &Flag::name);
    return flag == flags_.end() ? nullptr : &*flag;
  }

  // The Boolean flag that "noNAME" switches off.
  const Flag* FindNegated(std::string_view name) const {
    const Flag* flag = name.starts_with("no") ? Find(name.substr(2)) : nullptr;
    return flag != nullptr && flag->placeholder.empty() ? flag : nullptr;
  }

  bool TakesNext(const Spelling& spelling, std::string_view next) const {
    if (const Flag* flag = Find(spelling.name)) return !flag->placeholder.empty();
    return FindNegated(spelling.name) == nullptr && !IsFlag(next);
  }

  Status Take(Spelling spelling, int depth) {
    const std::string subject = spelling.origin + "--" + spelling.name;
    const Flag* flag = Find(spelling.name);
    if (flag == nullptr) {
      flag = FindNegated(spelling.name);
      if (flag == nullptr) {
        unknown_.push_back(std::move(spelling));
        return {};
      }
      if (spelling.value) return InvalidArgument(subject + " takes no value");
      spelling.value = "false";
    }

    if (flag->placeholder.empty() && !spelling.value) spelling.value = "true";
    if (!spelling.value) return InvalidArgument(subject + " needs a value");

    if (flag->name == "flagfile") {
      for (const std::string_view path : Split(*spelling.value, ',')) {
        if (!path.empty()) WARMSTONE_RETURN_IF_ERROR(ReadFlagFile(std::string(path), depth + 1));
      }
    } else if (flag->name == "undefok") {
      for (const auto name : Split(*spelling.value, ',')) excused_.insert(WithUnderscores(name));
    } else {
      plain_.assignments.push_back({flag->name, *spelling.value, spelling.origin});
    }
    return {};
  }

  Status ReadFlagFile(const std::string& path, int depth) {
    if (depth > kDeepestFlagFiles) return InvalidArgument(path + ": flag files include each other");
    Result<TextFile> file = TextFile::Open(path);
    if (!file.ok()) return file.status();
    while (file->Next()) {
      const std::string_view line = Trim(file->line());
      if (line.empty() || line.starts_with('#')) continue;
      // Not even a title is passed over: it may be a mistyped flag that guards the data. gflags
      // would ignore "--num 7" here, so neither reading of that is safe.
      if (!IsFlag(line) || line.find_first_of(" \t") < line.find('=')) {
        return file->Error("expected --flag=value, or a comment after '#', not " + Quote(line));
      }
      Spelling spelling = SplitFlag(line);
      if (spelling.value && IsWrittenForShell(*spelling.value)) {
        return file->Error(Quote(*spelling.value) + " would all be the value; write one flag a " +
                           "line, with no quotes, backslash or comment after it");
      }
      spelling.origin = file->Error("").message();
      WARMSTONE_RETURN_IF_ERROR(Take(std::move(spelling), depth));
    }
    return file->status();
  }

  Status CheckUnknownFlags() const {
    for (const Spelling& spelling : unknown_) {
      const std::string& name = spelling.name;
      if (excused_.contains(name)) continue;
      if (name.starts_with("no") && excused_.contains(name.substr(2))) continue;
      std::vector<std::string_view> names;
      names.reserve(flags_.size());
      for (const Flag& flag : flags_) names.emplace_back(flag.name);
      return InvalidArgument(spelling.origin + "unknown flag " + Quote("--" + name) +
                             "; did you mean '--" + std::string(NearestWord(name, names)) + "'?");
    }
    return {};
  }

  std::span<const Flag> flags_;
  PlainArguments plain_;
  std::vector<Spelling> unknown_;
  std::set<std::string> excused_;
};

}  // namespace

Result<PlainArguments> RewriteGflagsSpellings(std::span<const std::string> arguments,
                                              std::span<const Flag> flags) {
  return Rewriter(flags).Rewrite(arguments);
}

}  // namespace warmstone
