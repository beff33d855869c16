#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

// `before` and `after` are the positions of the readrandom steps around the event.
Part Across(const std::string& event, const std::string& steps, size_t before, size_t after) {
  const auto reads_at = [](const char* side, size_t position) {
    return Selector{.config = side, .position = position};
  };
  const auto growth = [&](const char* side) {
    return Quantity{metric::kDiskReadsPerOp, reads_at(side, after), reads_at(side, before)};
  };
  return {
      .title = "Across " + event,
      .flags = "--benchmarks=fillseq,compact," + steps,
      .sides = {{"hdd+dram", "--compare=hdd:12 --cache_size=18M", "--cache_size=4M"},
                {"hdd+flash", "--compare=hdd:12+flash"}},
      .charts = {{.title = "Disk reads", .metric = metric::kDiskReadsPerOp, .x = kOverTime},
                 {.title = "Response time", .metric = metric::kP99Ms, .x = kOverTime}},
      .findings = {{.claim = "With flash, disk reads grow by at most a tenth after " + event,
                    .quantity = growth("hdd+flash"),
                    .at_most = 1.1},
                   {.claim = "With as much DRAM instead, they grow by more",
                    .quantity = growth("hdd+dram"),
                    .at_least = 1.1}},
  };
}

}  // namespace

Experiment WarmthExperiment() {
  return {
      .name = "warmth",
      .title = "Does the cache stay warm through a restart, kill -9 and a compaction?",
      .flags =
          "--num=500000 --value_size=200 --compression_type=zstd --bloom_bits=10 --fast_load "
          "--cache_size=2M --flash_size=16M --flash_device=ssd --key_dist=zipf --threads=16 "
          "--warmup_reads=300000 --warmup_once --reads=1500 --sample_seconds=0.2",
      .quick = "--num=20000 --cache_size=256K --flash_size=4M --warmup_reads=4000 --reads=40",
      .parts = {Across("a restart", "readrandom,reopen,readrandom", 2, 4)},
      .notes = {"Both sides have the same bytes of cache."},
  };
}

}  // namespace warmstone
