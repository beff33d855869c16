#pragma once

#include "cache/flash_settings.h"
#include "test/support/catch.h"

namespace warmstone {

// Has Catch2 run the test case once for each mode. Call it once.
inline FlashMode EveryMode() {
  const FlashMode mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks, FlashMode::kVictim);
  UNSCOPED_INFO("mode=" << NameOf(mode));
  return mode;
}

}  // namespace warmstone
