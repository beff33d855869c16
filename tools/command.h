// A command of the warmstone program. To add one, derive from StoreCommand (store_command.h), or
// from Command if it takes no store, and list it in main.cc.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flags.h"
#include "warmstone/status.h"

namespace warmstone {

struct CommandHelp {
  std::string_view name;      // One word or more, such as "flash info".
  std::string_view operands;  // Such as "DB KEY [VALUE]" or "PATH...".
  std::string_view summary;   // One line, without a full stop.
  std::string_view details;
  std::string_view example;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual CommandHelp Help() const = 0;
  // Binds the command's flags to its members.
  virtual void AddFlags(FlagSet& flags) = 0;
  // The same for flags that the help leaves out.
  virtual void AddHiddenFlags(FlagSet& /*flags*/) {}
  // Takes the operands once the flags are set, and changes nothing outside. Failure is wrong usage.
  virtual Status Prepare(const std::vector<std::string>& operands) = 0;
  // Returns the exit status, having printed the reason for any but kExitDone.
  virtual int Run() = 0;
};

using Commands = std::span<const std::unique_ptr<Command>>;

// Runs the command that the program's `arguments` name, or prints the help that they ask for.
// Returns the exit status.
int RunCommand(Commands commands, std::vector<std::string> arguments);

}  // namespace warmstone
