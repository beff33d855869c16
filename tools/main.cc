#include <array>
#include <csignal>

#include "cli/console.h"
#include "tools/advise_command.h"
#include "tools/commands.h"
#include "tools/flash_commands.h"
#include "tools/statistics_commands.h"

namespace warmstone {
namespace {

int Main(const std::vector<std::string>& arguments) {
  // A closed pipe or a file size limit fails the write, so that the store is still closed properly.
  // Unlike ignoring them, a handler is not passed on to the program of `run`.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, [](int) {}) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  const std::array commands = {
      // Rows
      NewGetCommand(),
      NewPutCommand(),
      NewAddCommand(),
      NewDeleteCommand(),
      NewScanCommand(),
      NewDumpCommand(),
      NewLoadCommand(),
      // Tables
      NewTablesListCommand(),
      NewTablesCreateCommand(),
      NewTablesDropCommand(),
      NewTablesPolicyCommand(),
      NewTablesFormatCommand(),
      NewTablesMoveCommand(),
      // The workload
      NewStatsCommand(),
      NewReportCommand(),
      NewAdviseCommand(),
      // Upkeep
      NewWarmCommand(),
      NewSizeCommand(),
      NewCompactCommand(),
      NewEraseCommand(),
      NewCheckCommand(),
      NewRepairCommand(),
      NewBackupCommand(),
      NewRestoreCommand(),
      // Other programs
      NewRunCommand(),
      // Flash paths
      NewFlashInfoCommand(),
      NewFlashFormatCommand(),
      NewFlashClearCommand(),
  };
  const int exit_status = RunCommand(commands, arguments);
  const Status output = OutputStatus();
  if (output.ok()) return exit_status;
  if (!OutputWasClosed()) PrintDiagnostic("error", output.message());
  return kExitFailed;
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) { return warmstone::Main({argv + 1, argv + argc}); }
