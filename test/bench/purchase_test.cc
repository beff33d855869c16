#include "bench/report/purchase.h"

#include <chrono>

#include "test/support/catch.h"

namespace warmstone {
namespace {

// On 100 MiB of data, with 1 MiB of DRAM.
StepResult RunOn(const std::string& name, const std::string& device, int latency_ms,
                 int requests = 1000) {
  StepResult step = {.name = "petstore", .dram_cache_bytes = kMiB, .stored_bytes = 100 * kMiB};
  step.configuration = {.name = name, .data = Unwrap(DeviceProfile::Parse(device))};
  step.measurement.total.ops = 100;
  step.measurement.latencies.push_back({"read"});
  step.measurement.cpu_idle = 0.5;
  for (int i = 0; i < requests; ++i) {
    step.measurement.latencies[0].histogram.Add(std::chrono::milliseconds(latency_ms));
  }
  return step;
}

TEST_CASE("the purchase is the cheapest set-up that meets the limit and keeps up") {
  Results results = {.steps = {RunOn("hdd", "hdd:2", 90), RunOn("hdd+flash", "hdd:2", 30),
                               RunOn("ssd", "ssd:3", 3)}};
  results.steps[1].configuration.flash.devices = {{"flash", 10 * kMiB}};
  CHECK_FALSE(ChoosePurchase(PartsOf(results)[0]));

  Pricing& pricing = results.setup.pricing = {.p99_limit_ms = 50,
                                              .data_bytes = 100 * kGiB,
                                              .prices = {1, 10, 50},
                                              .price_of_spindle = 100,
                                              .watts_of_spindle = 8,
                                              .watts_of_flash_device = 5,
                                              .watts_of_dram_gib = 1};
  const auto choose = [&] { return ChoosePurchase(PartsOf(results)[0]).value_or(Purchase()); };
  CHECK_CONTAINS(choose().answer, "Buy hdd+flash:");
  CHECK_CONTAINS(choose().answer, "costs 450, draws 22.0 W");
  CHECK_CONTAINS(choose().answer, "emulated");
  CHECK_CONTAINS(choose().answer, "2 disks, 10.0 GiB of flash, 1.00 GiB of DRAM");
  CHECK_CONTAINS(choose().answer, "ssd, costs 600 more");
  CHECK_CONTAINS(choose().answer, "less than 25.0 GiB of data, ssd is cheaper");
  pricing.data_bytes = 20 * kGiB;
  CHECK_CONTAINS(choose().answer, "Buy ssd:");
  CHECK_CONTAINS(choose().answer, "more than 25.0 GiB of data, hdd+flash is cheaper");
  pricing.data_bytes = 100 * kGiB;

  results.steps[1].measurement.backlog = 50;
  CHECK_CONTAINS(choose().answer, "Buy ssd:");
  CHECK_CONTAINS(choose().answer, "costs 1,050, draws 16.0 W");
  CHECK_CONTAINS(choose().answer, "No other is fast enough");
  results.steps[1].measurement.backlog = 0;
  pricing.prices.flash_per_gib = 2;
  CHECK_CONTAINS(choose().answer, "Buy ssd:");

  pricing.p99_limit_ms = 1;
  CHECK_FALSE(choose().choice);
  CHECK_CONTAINS(choose().answer, "None of these");
  CHECK_CONTAINS(choose().answer, "nearest is ssd");
}

TEST_CASE("a run that cannot support a purchase gives no verdict") {
  Results results = {.steps = {RunOn("hdd", "hdd:2", 90), RunOn("hdd+dram", "hdd:2", 30)}};
  results.steps[1].dram_cache_bytes = 20 * kMiB;
  results.setup.pricing.p99_limit_ms = 50;
  const auto choose = [&] { return ChoosePurchase(PartsOf(results)[0]).value_or(Purchase()); };
  CHECK_CONTAINS(choose().answer, "Buy hdd+dram:");

  std::string reason;
  SECTION("quick") {
    results.outline.quick = true;
    reason = "quick run";
  }
  SECTION("short") {
    results.steps[0] = RunOn("hdd", "hdd:2", 90, 100);
    reason = "hdd served 100 requests";
  }
  SECTION("short of processors") {
    results.steps[0].measurement.cpu_idle = 0.02;
    reason = "processors were busy";
  }
  SECTION("too small to scale up") {
    for (StepResult& step : results.steps) step.stored_bytes = 14 * kMiB;
    results.steps[1].dram_cache_bytes = 6 * kMiB;
    reason = "14.0 MiB of data are no model";
  }
  SECTION("short of data") {
    results.steps[1].dram_cache_bytes = 110 * kMiB;
    results.setup.pricing.data_bytes = 0;
    CHECK_CONTAINS(choose().answer, "Buy hdd+dram:");
    results.setup.pricing.data_bytes = 10 * kTiB;
    reason = "DRAM for 110% of the run's 100 MiB";
  }
  CHECK_FALSE(choose().choice);
  CHECK(choose().setups.size() == 2);
  CHECK_CONTAINS(choose().answer, "No verdict: ");
  CHECK_CONTAINS(choose().answer, reason);
}

}  // namespace
}  // namespace warmstone
