#include <string>
#include <vector>

#include "bench/benchmark.h"
#include "bench/flags/command_line.h"
#include "cli/console.h"

namespace warmstone {
namespace {

int Main(const std::vector<std::string>& arguments) {
  const Result<Command> command = ParseCommandLine(arguments);
  if (!command.ok()) {
    PrintDiagnostic("error", command.status().message());
    return kExitWrongUsage;
  }
  Status status;
  if (command->text_to_print.empty()) {
    CatchInterrupts();
    status = RunBenchmark(*command);
  } else {
    PrintOut(command->text_to_print);
  }
  if (status.ok()) status = OutputStatus();
  if (status.ok()) return kExitDone;
  PrintDiagnostic("error", status.message());
  return kExitFailed;
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) { return warmstone::Main({argv + 1, argv + argc}); }
