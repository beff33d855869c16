#pragma once

#include <cstdint>

#include "warmstone/advice.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// What the user asks of a set-up, and what its parts cost. Money is in any one currency.
struct Pricing {
  double p99_limit_ms = 0;  // 0 prices nothing.
  // The data that the run stands for. Capacities are priced in proportion; 0 prices them as run.
  uint64_t data_bytes = 10 * kTiB;
  Prices prices;
  double price_of_spindle = 100;  // Beside its bytes: the drive's mechanics, and its bay.
  double watts_of_spindle = 8;
  double watts_of_flash_device = 6;
  double watts_of_dram_gib = 0.4;
};

}  // namespace warmstone
