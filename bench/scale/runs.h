// What warmstone_scale can run. Each run prints its figures, and leaves no file behind.
#pragma once

#include <cstdint>
#include <string>

#include "cache/common/entry.h"
#include "warmstone/status.h"

namespace warmstone {

inline constexpr size_t kScaleKeyBytes = 16;
inline constexpr size_t kScaleRowValueBytes = 100;

struct ScaleFlags {
  uint64_t Scaled(uint64_t full_size) const {
    return static_cast<uint64_t>(static_cast<double>(full_size) * scale);
  }

  std::string directory = ".";
  double scale = 1;
  int64_t threads = 0;  // 0 leaves it to the run.
  int64_t rounds = 5;
  int64_t lookups = 200'000;
  int64_t fill_gets = 50'000'000;  // It takes 80 million to ask for as many rows as fit the flash.
};

// The engine with 500 million rows, or 1 TiB of blocks, on a test device; beside a hundredth.
Status RunEngineAtScale(EntryKind kind, const ScaleFlags& flags);

// A store of 100 million rows with 2 GiB of flash, on real files: killed, reopened, and set beside
// an exact LRU. It forks, so the process has no other thread yet.
Status RunStoreAtScale(const ScaleFlags& flags);

}  // namespace warmstone
