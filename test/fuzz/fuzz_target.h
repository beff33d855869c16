// Every parser of bytes that come from outside has a target here. Two programs run them:
//
//   fuzz_driver [TARGET [RUNS]]      seeded mutations with no feedback; ctest runs it
//   WARMSTONE_FUZZ_TARGET=TARGET libfuzzer [-max_total_time=20 ...] [CORPUS]
//
// The second needs clang and -DWARMSTONE_LIBFUZZER=ON. `fuzz_driver --seeds TARGET CORPUS` starts
// its corpus, and `fuzz_driver --replay TARGET FILE` runs one input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

struct FuzzTarget {
  std::string_view name;
  // Returns whether the input was accepted, and aborts if a promise is broken.
  bool (*run)(std::string_view input) = nullptr;
  // Inputs that it accepts.
  std::vector<std::string> seeds;
  // About a second's worth, at most.
  int short_runs = 20'000;
};

std::vector<FuzzTarget> FlashTargets();
std::vector<FuzzTarget> RecoveryTargets();
std::vector<FuzzTarget> StoreTargets();
std::vector<FuzzTarget> TextTargets();

const std::vector<FuzzTarget>& AllFuzzTargets();
// Exits, with a list of the names, if there is no such target.
const FuzzTarget& FindFuzzTarget(std::string_view name);

// Aborts unless it holds.
void Expect(bool holds, std::string_view promise);

}  // namespace warmstone
