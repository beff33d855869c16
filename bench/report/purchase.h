// What each set-up of a comparison costs, and which to buy.
#pragma once

#include "bench/report/part_results.h"
#include "cli/report/report_table.h"

namespace warmstone {

// One side, at one point of a sweep.
struct PricedSetup {
  std::string name;
  std::string config;
  // At the size of the priced data.
  int spindles = 0;
  double flash_gib = 0;
  double dram_gib = 0;
  double price = 0;
  double watts = 0;
  // The worst of its steps.
  double p99_ms = 0;
  double ops_per_second = 0;
  uint64_t requests = UINT64_MAX;
  double cpu_idle = 1;
  bool kept_up = true;  // With the offered rate, if there was one.
  bool meets_limit = false;
};

struct Purchase {
  std::vector<PricedSetup> setups;  // The cheapest first.
  std::optional<size_t> choice;     // None if all miss the limit, or the run cannot support one.
  std::string answer;               // Names the choice, or says why there is none.
  ReportTable table;
};

// Adds the figures "price" and "watts" to each result, if there is a limit.
void AddPrices(Results& results);
// None without a limit, without latencies, or if the run has ended early.
std::optional<Purchase> ChoosePurchase(const PartResults& part);

}  // namespace warmstone
