#include <string>
#include <utility>
#include <vector>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

Quantity ReportTimeOverDisk(const std::string& query, const char* side = "ssd") {
  return {query + "_seconds", {.config = side}, Selector{.config = "hdd"}};
}

Published TimeInTable51(const std::string& number, double ratio) {
  return {"R" + number + ": time on flash over disk", "F5100, table 5.1", ratio,
          ReportTimeOverDisk("r" + number)};
}

// The study had 72 disks, 60 modules and a channel of 2 GB/s for eight cores. This is a quarter.
Part SevenReports() {
  std::vector<Side> sides = {
      {"hdd", "--compare=hdd:18,channel=500M/s"},
      {"hdd+flash", "--compare=hdd:18,channel=500M/s+flash --warmup_reads=21"},
      {"ssd", "--compare=ssd:15,channel=500M/s"}};
  return {
      .title = "The seven reports",
      .sides = std::move(sides),
      .charts = {{.title = "R5, by index", .metric = "r5_seconds"},
                 {.title = "R7, a scan of the line items", .metric = "r7_seconds"}},
      .published = {TimeInTable51("6", 0.19), TimeInTable51("5", 0.26), TimeInTable51("4", 0.59),
                    TimeInTable51("2", 0.80), TimeInTable51("1", 0.83), TimeInTable51("3", 0.90),
                    TimeInTable51("7", 0.98)},
      .findings = {{.claim = "Flash at least halves the time of R5, which goes by index",
                    .quantity = ReportTimeOverDisk("r5"),
                    .at_most = 0.5},
                   {.claim = "And that of R6",
                    .quantity = ReportTimeOverDisk("r6"),
                    .at_most = 0.5},
                   {.claim = "A warm flash cache does so too",
                    .quantity = ReportTimeOverDisk("r5", "hdd+flash"),
                    .at_most = 0.5},
                   {.claim = "R7, a scan that the channel holds back, saves under a quarter",
                    .quantity = ReportTimeOverDisk("r7"),
                    .at_least = 0.75},
                   {.claim = "So does R3, a scan of the orders",
                    .quantity = ReportTimeOverDisk("r3"),
                    .at_least = 0.75,
                    .otherwise = "The orders are few, so each thread's reads are short, and the "
                                 "disks' seeks count. A larger --scale lengthens them."}},
  };
}

}  // namespace

Experiment DssExperiment() {
  return {
      .name = "dss",
      .title = "Which reports does flash speed up?",
      .study = "Oracle, Enhancing Oracle Database Performance with Flash Storage (2010), section 5",
      .flags =
          "--benchmarks=dss --scale=0.5 --dop=8 --compression_type=none --block_size=8K "
          "--cache_size=1M --flash_size=768M --flash_device=ssd:15,channel=500M/s",
      .quick = "--scale=0.005 --cache_size=64K --flash_size=16M",
      .parts = {SevenReports()},
      .notes =
          {("R5 and R6 find a day's orders in an index, and read each order and its lines with "
            "small random reads, which flash does ten times as fast. The other five scan whole "
            "tables in large reads. Many disks then fill the channel as well as flash does."),
           ("The study gives no plans. Its R4 took a third of R2's time on the same tables, "
            "so it probably did not scan them. Ours does, and gains as little as R2. Its R3 "
            "was bound by the processors, which formatted each date; ours groups by number."),
           ("The study had no flash cache. Here it holds all the data, and three earlier rounds "
            "of the same reports have filled it, so hdd+flash shows a cache at its best.")},
  };
}

}  // namespace warmstone
