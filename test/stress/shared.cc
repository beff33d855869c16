#include "test/stress/shared.h"

#include <chrono>
#include <cstdlib>
#include <thread>

#include "cli/console.h"

namespace warmstone::stress {

void Shared::HoldFate() {
  while (!TryToHoldFate()) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void Shared::Fail(std::string_view problem) {
  HoldFate();
  FailHoldingFate(problem);
}

void Shared::FailHoldingFate(std::string_view problem) {
  PrintErr("FAILED: " + std::string(problem) + "\n");
  std::_Exit(kExitFailed);
}

}  // namespace warmstone::stress
