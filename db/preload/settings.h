// What `warmstone run` and the preloaded library agree on.
#pragma once

#include <cstdint>

namespace warmstone {

// Holds what FlashOptions::Parse() reads. Without it reads are only sampled.
inline constexpr const char* kFlashVariable = "WARMSTONE_FLASH";
// How many processes can have flash at once. 1 if it is not set.
inline constexpr const char* kProcessesVariable = "WARMSTONE_PROCESSES";
inline constexpr uint64_t kMostFlashProcesses = 256;

}  // namespace warmstone
