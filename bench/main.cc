#include <string>
#include <vector>

#include "bench/benchmark.h"
#include "bench/plan/plan.h"
#include "cli/console.h"

namespace warmstone {
namespace {

int Main(const std::vector<std::string>& arguments) {
  const Result<Plan> plan = MakePlan(arguments);
  if (!plan.ok()) {
    PrintDiagnostic("error", plan.status().message());
    return kExitWrongUsage;
  }
  Status status;
  if (plan->text_to_print.empty()) {
    CatchInterrupts();
    status = RunBenchmark(*plan);
  } else {
    PrintOut(plan->text_to_print);
  }
  if (status.ok()) status = OutputStatus();
  if (status.ok()) return kExitDone;
  PrintDiagnostic("error", status.message());
  return kExitFailed;
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) { return warmstone::Main({argv + 1, argv + argc}); }
