#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

// The positions are those in --benchmarks of the reads right after the event, and of steady ones.
Part Across(const std::string& event, const std::string& steps, size_t after, size_t steady) {
  const auto growth = [&](const char* side) {
    const Quantity disk_reads = Of(metric::kDiskReadsPerOp, side);
    return disk_reads.AtPosition(after) / disk_reads.AtPosition(steady);
  };
  return {
      .title = "Across " + event,
      .flags = "--benchmarks=fillseq,compact," + steps,
      .sides = {{"hdd+dram", "--compare=hdd:12 --cache_size=20M", "--cache_size=4352K"},
                {"hdd+flash", "--compare=hdd:12+flash"}},
      .charts = {{"Disk reads", metric::kDiskReadsPerOp, kOverTime, "readrandom"},
                 {"Response time", metric::kP99Ms, kOverTime, "readrandom"}},
      .findings = {
          {"With flash, disk reads after " + event + " are at most a tenth above steady",
           growth("hdd+flash"), AtMost(1.1)},
          {"With as much more DRAM instead, they rise by more", growth("hdd+dram"), AtLeast(1.1)}}};
}

}  // namespace

Experiment Warmth() {
  return {
      .name = "warmth",
      .title =
          "Does the cache stay warm through a restart, kill -9, a compaction and the loss of its "
          "flash?",
      .flags =
          "--num=500000 --value_size=200 --compression_type=zstd --bloom_bits=10 --fast_load "
          "--cache_size=2M --flash_size=16M --flash_device=ssd --key_dist=zipf --threads=32 "
          "--warmup_reads=400000 --warmup_once --rate=5000 --reads=400 --sample_seconds=0.25",
      .quick =
          "--num=40000 --cache_size=256K --flash_size=4M --warmup_reads=6000 --reads=20 "
          "--sample_seconds=0.03",
      .parts = {Across("a restart", "readrandom,reopen,readrandom", 4, 2),
                Across("kill -9", "readrandom,crash,readrandom,readrandom", 4, 5),
                Across("a compaction", "readrandom,updaterandom,compact,readrandom", 5, 2),
                Across("wiped flash", "readrandom,wipe,refill,readrandom", 5, 2)},
      .notes =
          {"One side has in DRAM what the other has in DRAM, on flash and in the flash index "
           "together. Requests arrive at a fixed rate, so a cold cache shows as disk reads and "
           "as response time, and not as less throughput.",
           "The process that is killed is the one that warmed the cache from empty, so no clean "
           "close has saved anything. There, the second step of reads stands for the steady "
           "state, though the side without flash has not reached it yet.",
           "After the flash is wiped, no requests arrive until it has been refilled. For the side "
           "without flash, that event is a restart."},
  };
}

}  // namespace warmstone::experiments
