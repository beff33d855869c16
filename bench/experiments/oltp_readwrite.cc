#include "bench/experiments/experiment.h"

namespace warmstone {

Experiment OltpReadwriteExperiment() {
  const auto rate = [](const char* side, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}};
  };
  const auto ratio = [](const char* side, const char* over, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}, Selector{over, swept}};
  };
  const char* const source = "F5100, table 6.5";
  const Part part = {
      .title = "One update and a durable commit",
      .sides = UsualSides("hdd:72", "ssd:60"),
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true, .log_y = true},
                 {"Response time", metric::kMeanMs, "threads", "", true, true}},
      .published = {{"Disk, one client", source, 259, rate("hdd", "threads=1")},
                    {"Flash, one client", source, 739, rate("ssd", "threads=1")},
                    {"Flash over disk, one client", source, 2.9, ratio("ssd", "hdd", "threads=1")},
                    {"Flash over disk, 32 clients", source, 1.8, ratio("ssd", "hdd", "threads=32")},
                    {"Flash over disk, 128 clients", source, 1.3,
                     ratio("ssd", "hdd", "threads=128")}},
      .findings = {{"For one client, flash is well ahead of disk", ratio("ssd", "hdd", "threads=1"),
                    2},
                   {.claim = "Peak to peak, its lead is smaller",
                    .quantity = ratio("ssd", "hdd", ""),
                    .at_most = 2,
                    .otherwise = "If their CPU idle is high, the disks filled first."},
                   {"For eight clients, the cache is ahead of disk",
                    ratio("hdd+flash", "hdd", "threads=8"), 1.1},
                   {"For eight clients, all-flash is ahead of the cache",
                    ratio("ssd", "hdd+flash", "threads=8"), 1.1}},
  };
  return {
      .name = "oltp_readwrite",
      .title = "What does flash buy a transaction that updates one random row?",
      .study =
          "Oracle, Enhancing Oracle Database Performance with Flash Storage (2010), section 6.4",
      .flags =
          "--benchmarks=oltp_readwrite --wal_device=raid_cache --scale=0.2 --cache_size=1M "
          "--write_buffer_size=1M --flash_size=22M --flash_device=ssd:60 --bloom_bits=10 "
          "--compression_type=none --block_size=8K --warmup_reads=150000 --duration=2.5 "
          "--sweep=threads=1,8,16,32,64,128,256,512",
      .quick =
          "--scale=0.04 --cache_size=200K --flash_size=4M --warmup_reads=3000 --duration=0 "
          "--reads=15 "
          "--sweep=threads=1,8,32,128",
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes = {"Every side has its log on an array with a write cache, as in the study, and a "
                "write buffer no larger than its DRAM cache. The flash cache, which the study did "
                "not try, holds half of the orders.",
                "A transaction waits for one read and one log write. The study's also paid for a "
                "round trip and for SQL, which brings its ratio for one client below ours. Its "
                "rows went back to disk one block at a time, where ours go in the long writes of "
                "flushes and compactions.",
                "With many clients the processors fill, and the sides draw together, as in the "
                "study. The cache may then fall behind the 72 disks, for the reasons that "
                "oltp_readonly gives."},
  };
}

}  // namespace warmstone
