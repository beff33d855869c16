#include "tools/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/console.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kProgram = "warmstone";

int Print(std::string_view text) {
  PrintOut(text);
  return kExitDone;
}

int WrongUsage(const Status& reason) {
  PrintDiagnostic("error", reason.message());
  return kExitWrongUsage;
}

// Lists the commands whose names start with `prefix`.
std::string Overview(Commands commands, std::string_view prefix) {
  std::string list;
  std::string_view example;
  for (const auto& command : commands) {
    const CommandHelp help = command->Help();
    if (!help.name.starts_with(prefix)) continue;
    list += fmt::format("  {:<15}{}\n", help.name, help.summary);
    if (example.empty()) example = help.example;
  }
  return fmt::format(
      "Usage:\n  {0} COMMAND DB [OPERAND...] [FLAG...]\n\nCommands:\n{1}\nExample:\n  {2}\n\n"
      "'{0} COMMAND --help' says more.\n",
      kProgram, list, example);
}

int Run(Command& command, std::span<const std::string> arguments) {
  const CommandHelp help = command.Help();
  FlagSet flags(
      fmt::format("{} {}", kProgram, help.name), fmt::format("[FLAG...] {}", help.operands),
      fmt::format("{}.\n\n{}\n\nExample:\n  {}\n", help.summary, help.details, help.example));
  command.AddFlags(flags);
  const std::string help_text = flags.Help();
  command.AddHiddenFlags(flags);

  const Result<std::vector<std::string>> operands = flags.Parse(arguments);
  if (help.operands.starts_with("-- ") && std::ranges::count(arguments, "--") == 0 &&
      !(operands.ok() && operands->empty())) {
    return WrongUsage(
        InvalidArgument("put -- before the program, or its flags are taken for ours"));
  }
  if (!operands.ok()) return WrongUsage(operands.status());
  if (flags.help_wanted()) return Print(help_text);
  if (flags.version_wanted()) return Print(VersionLine(kProgram));
  if (const Status status = command.Prepare(*operands); !status.ok()) return WrongUsage(status);
  return command.Run();
}

// Where the first few arguments are that are not flags. The value of a flag may be among them.
std::vector<size_t> FindWords(std::span<const std::string> arguments) {
  constexpr size_t kMostWords = 3;
  std::vector<size_t> words;
  for (size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    if (!arguments[i].starts_with('-') && words.size() < kMostWords) words.push_back(i);
  }
  return words;
}

bool MayBeFlagValue(std::span<const std::string> arguments, size_t index) {
  const std::string& before = arguments[index - 1];
  return before.starts_with('-') && before.find('=') == std::string::npos;
}

Command* FindCommand(Commands commands, std::string_view name) {
  const auto found = std::ranges::find_if(
      commands, [name](const auto& command) { return command->Help().name == name; });
  return found == commands.end() ? nullptr : found->get();
}

int RunWithoutCommand(Commands commands, std::string_view prefix,
                      std::span<const std::string> arguments) {
  const std::string_view flag = arguments.empty() ? std::string_view() : arguments.front();
  if (flag == "--version") return Print(VersionLine(kProgram));
  if (flag == "--help" || flag == "-h") return Print(Overview(commands, prefix));
  PrintDiagnostic("error", "a command must come first");
  PrintErr(Overview(commands, prefix));
  return kExitWrongUsage;
}

// `prefix` is a word and a space, such as "flash ". In a group that has "list", that is the
// default, and the store may come before the second word: "tables DB drop NAME".
int RunInGroup(Commands commands, const std::string& prefix, std::vector<std::string> arguments) {
  const std::vector<size_t> words = FindWords(arguments);
  if (words.empty()) return RunWithoutCommand(commands, prefix, arguments);
  Command* const list = FindCommand(commands, prefix + "list");
  for (size_t i = 0; i < (list != nullptr ? words.size() : 1); ++i) {
    if (Command* const command = FindCommand(commands, prefix + arguments[words[i]])) {
      arguments.erase(arguments.begin() + words[i]);
      return Run(*command, arguments);
    }
  }
  const bool one_operand = words.size() == 1 || MayBeFlagValue(arguments, words[1]);
  if (list != nullptr && one_operand) return Run(*list, arguments);

  std::error_code unknown;
  const bool store_first =
      list != nullptr && std::filesystem::is_directory(arguments[words[0]], unknown);
  std::vector<std::string_view> names;
  for (const auto& command : commands) {
    if (command->Help().name.starts_with(prefix)) names.push_back(command->Help().name);
  }
  return WrongUsage(UnknownWord("command", prefix + arguments[words[store_first ? 1 : 0]], names));
}

}  // namespace

int RunCommand(Commands commands, std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  std::vector<std::string_view> first_words;
  for (const auto& command : commands) {
    const std::string_view word = Split(command->Help().name, ' ').front();
    if (first_words.empty() || first_words.back() != word) first_words.push_back(word);
  }
  const auto is_command = [&](size_t i) {
    return std::ranges::count(first_words, arguments[i]) > 0;
  };

  const std::vector<size_t> words = FindWords(arguments);
  if (words.empty()) return RunWithoutCommand(commands, "", arguments);
  const auto found = std::ranges::find_if(
      words, [&](size_t i) { return i == 0 || is_command(i) || !MayBeFlagValue(arguments, i); });
  const size_t index = found == words.end() ? words.front() : *found;
  const std::string word = arguments[index];
  if (!is_command(index)) return WrongUsage(UnknownWord("command", word, first_words));
  arguments.erase(arguments.begin() + index);
  if (Command* const command = FindCommand(commands, word)) return Run(*command, arguments);
  return RunInGroup(commands, word + " ", std::move(arguments));
}

}  // namespace warmstone
