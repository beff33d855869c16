#include "tools/command.h"

#include <fmt/format.h>

#include <algorithm>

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
std::string Overview(std::span<const std::unique_ptr<Command>> commands, std::string_view prefix) {
  std::string list;
  std::string_view example;
  for (const auto& command : commands) {
    const CommandHelp help = command->Help();
    if (!help.name.starts_with(prefix)) continue;
    list += fmt::format("  {:<14}{}\n", help.name, help.summary);
    if (example.empty()) example = help.example;
  }
  return fmt::format(
      "Usage:\n  {0} COMMAND [FLAG...] [OPERAND...]\n\nCommands:\n{1}\nExample:\n  {2}\n\n"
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

  const Result<std::vector<std::string>> operands = flags.Parse(arguments);
  if (!operands.ok()) return WrongUsage(operands.status());
  if (flags.help_wanted()) return Print(help_text);
  if (flags.version_wanted()) return Print(VersionLine(kProgram));
  if (const Status status = command.Prepare(*operands); !status.ok()) return WrongUsage(status);
  return command.Run();
}

}  // namespace

int RunCommand(std::span<const std::unique_ptr<Command>> commands,
               std::span<const std::string> arguments) {
  std::vector<std::string_view> names;
  for (const auto& command : commands) names.push_back(command->Help().name);

  // The words so far, each followed by a space. They begin the name of some command.
  std::string prefix;
  while (!arguments.empty() && !arguments.front().starts_with('-')) {
    const std::string typed = prefix + arguments.front();
    arguments = arguments.subspan(1);
    const auto found = std::find(names.begin(), names.end(), typed);
    if (found != names.end()) return Run(*commands[found - names.begin()], arguments);
    prefix = typed + " ";
    const auto continues = [&prefix](std::string_view name) { return name.starts_with(prefix); };
    if (std::none_of(names.begin(), names.end(), continues)) {
      return WrongUsage(UnknownWord("command", typed, names));
    }
  }

  const std::string_view flag = arguments.empty() ? std::string_view() : arguments.front();
  if (flag == "--version") return Print(VersionLine(kProgram));
  if (flag == "--help" || flag == "-h") return Print(Overview(commands, prefix));
  PrintDiagnostic("error", "a command must come first");
  PrintErr(Overview(commands, prefix));
  return kExitWrongUsage;
}

}  // namespace warmstone
