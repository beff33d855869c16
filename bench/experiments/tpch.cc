#include <vector>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

std::vector<Side> SanDiskSides() {
  return {{"hdd", "--compare=hdd:16"}, {"ssd", "--compare=ssd:8"}};
}

Quantity DiskOverFlash(const char* metric, const char* swept = "") {
  return {metric, {.config = "hdd", .swept = swept}, Selector{.config = "ssd", .swept = swept}};
}

Part AllTwentyTwo() {
  constexpr const char* kCpuShare = "cpu_share_percent";
  std::vector<Side> sides = SanDiskSides();
  sides.insert(sides.begin() + 1,
               Side{"hdd+flash", "--compare=hdd:16+flash --warmup_reads=22", "--warmup_reads=3"});
  return {
      .title = "The 22 queries",
      .sides = sides,
      .charts = {{.title = "Time for all", .metric = metric::kSeconds},
                 {.title = "The processors' share of the threads' time", .metric = kCpuShare}},
      .published =
          {{"Time on disk over flash", "SanDisk, figure 4", 2.5, DiskOverFlash(metric::kSeconds)},
           {"The same for Q18", "SanDisk, figure 4", 5, DiskOverFlash("q18_seconds")},
           {"CPU's share on disk", "SanDisk, figure 5A", 33.4, {kCpuShare, {.config = "hdd"}}},
           {"CPU's share on flash", "SanDisk, figure 6A", 75.2, {kCpuShare, {.config = "ssd"}}}},
      .findings = {{.claim = "Eight flash devices take less time than sixteen disks",
                    .quantity = DiskOverFlash(metric::kSeconds),
                    .at_least = 1.1,
                    .otherwise = "The processors are busy all the time on both."},
                   {.claim = "On disk, less of the time is work and more is waiting",
                    .quantity = DiskOverFlash(kCpuShare),
                    .at_most = 0.9}},
  };
}

Part DegreesOfParallelism() {
  const Quantity past_20 = {metric::kSeconds,
                            {.config = "ssd", .swept = "dop=20"},
                            Selector{.config = "ssd", .swept = "dop=32"}};
  return {
      .title = "Parallelism",
      .flags = "--sweep=dop=2,8,20,32",
      .quick = "--sweep=dop=2,20,32 --queries=1,18",
      .sides = SanDiskSides(),
      .charts = {{.title = "Time for all", .metric = metric::kSeconds, .x = "dop"}},
      .published = {{"Flash: time with 20 threads over 32", "SanDisk, figure 7", 1, past_20}},
      .findings = {{.claim = "Threads beyond twenty gain nothing",
                    .quantity = past_20,
                    .at_most = 1.1,
                    .otherwise = "Either there are processors to spare, or their speed has changed "
                                 "between two short runs. Try --repeats."}},
  };
}

Part WarehouseSizes() {
  return {
      .title = "Size",
      .flags = "--sweep=scale=0.01,0.03,0.1,0.3",
      .quick = "--sweep=scale=0.001,0.002 --queries=1,18",
      .sides = SanDiskSides(),
      .charts = {{.title = "Time for all", .metric = metric::kSeconds, .x = "scale"}},
  };
}

}  // namespace

Experiment TpchExperiment() {
  return {
      .name = "tpch",
      .title = "TPC-H's 22 queries on sixteen disks and on eight flash devices",
      .study = "SanDisk's paper on Oracle 12c data warehouses (2014)",
      .flags =
          "--benchmarks=tpch --scale=0.1 --dop=4 --compression_type=none --block_size=32K "
          "--cache_size=4M --flash_size=256M --flash_device=ssd:8",
      .quick = "--scale=0.002 --cache_size=256K --flash_size=16M",
      .parts = {AllTwentyTwo(), DegreesOfParallelism(), WarehouseSizes()},
      .notes =
          {("These are no audited TPC-H results. All the plans but Q17's scan their tables, so "
            "flash gains what it saves in seeks and transfers, until the processors are full. "
            "The study had sixteen cores; with fewer, both sides reach that limit sooner."),
           ("Q17 goes by index, and gains most. The scans gain less as the tables grow, because "
            "each thread's reads grow with them, and the disks seek less."),
           ("Our Q18 is one scan and a grouping that fits in memory, and gains no more than "
            "the others. The study does not say why its own gained most. The experiment temp "
            "shows what happens when such a query spills. Here, spills go to the real device "
            "unless --temp_device says otherwise."),
           ("The processors' share is their time over that and the waits of all threads, like "
            "Oracle's DB CPU over DB time. It falls as --dop rises, on any device."),
           ("The study had no flash cache. Here it holds all the data, and an earlier round of "
            "the queries has filled it.")},
  };
}

}  // namespace warmstone
