#include <string>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

// From one of the study's tables: transactions a second for one client, and the most for any.
struct ReadOnlyTable {
  const char* number;
  double disk_alone, flash_alone, disk_peak, flash_peak;
};

Part ReadOnlyPart(int reads, const ReadOnlyTable& table) {
  const std::string source = std::string("F5100, table ") + table.number;
  const auto rate = [](const char* side, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}};
  };
  const auto ratio = [](const char* side, const char* over, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}, Selector{over, swept}};
  };
  const double gain_alone = table.flash_alone / table.disk_alone;
  return {
      .title = std::to_string(reads) + (reads == 1 ? " order" : " orders") + " a transaction",
      .flags = "--benchmarks=oltp_readonly" + std::to_string(reads),
      .sides = {{"hdd", "--compare=hdd:72"},
                {"hdd+flash",
                 "--compare=hdd:72+flash --warmup_reads=" + std::to_string(200'000 / reads),
                 "--warmup_reads=2000"},
                {"ssd", "--compare=ssd:60"}},
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true, .log_y = true},
                 {"Response time", metric::kMeanMs, "threads", "", true, true}},
      .published = {{"Disk, one client", source, table.disk_alone, rate("hdd", "threads=1")},
                    {"Flash, one client", source, table.flash_alone, rate("ssd", "threads=1")},
                    {"Flash over disk, one client", source, gain_alone,
                     ratio("ssd", "hdd", "threads=1")},
                    {"Flash over disk, peak to peak", source, table.flash_peak / table.disk_peak,
                     ratio("ssd", "hdd", "")}},
      .findings = {{"On disk, each order read is one physical read",
                    {metric::kDiskReadsPerOp, {"hdd"}},
                    0.95 * reads,
                    1.05 * reads},
                   {"For one client, flash is well ahead of disk", ratio("ssd", "hdd", "threads=1"),
                    5},
                   {.claim = "Peak to peak, its lead is smaller",
                    .quantity = ratio("ssd", "hdd", ""),
                    .at_most = 5,
                    .otherwise = "If their CPU idle is high, the disks filled first."},
                   {"For eight clients, the cache is ahead of disk",
                    ratio("hdd+flash", "hdd", "threads=8"), 1.1},
                   {"For eight clients, all-flash is ahead of the cache",
                    ratio("ssd", "hdd+flash", "threads=8"), 1.1}},
  };
}

}  // namespace

Experiment OltpReadonlyExperiment() {
  return {
      .name = "oltp_readonly",
      .title = "What does flash buy transactions that read one, two or four random rows?",
      .study =
          "Oracle, Enhancing Oracle Database Performance with Flash Storage (2010), section 6.3",
      .flags =
          "--scale=0.2 --cache_size=1M --flash_size=22M --flash_device=ssd:60 "
          "--compression_type=none --block_size=8K --warmup_reads=1000 --duration=0.8 "
          "--sweep=threads=1,8,32,64,128,256,512",
      .quick =
          "--scale=0.04 --cache_size=64K --flash_size=4M --duration=0 --reads=25 "
          "--warmup_reads=200 --sweep=threads=1,8,64",
      .parts = {ReadOnlyPart(1, {"6.2", 306, 1151, 25'027, 33'271}),
                ReadOnlyPart(2, {"6.3", 164, 698, 15'742, 24'617}),
                ReadOnlyPart(4, {"6.4", 82, 412, 10'943, 16'304})},
      .notes = {"As in the study, there are 72 disks or 60 flash modules, and DRAM holds next to "
                "none of the orders. The flash cache, which the study did not try, holds half of "
                "them. All are equally popular, so it can at best halve the disk reads.",
                "For one client our ratio is that of the devices, about 3.9 ms to 0.4 ms a read. "
                "The study's is lower because each of its transactions also spent about half a "
                "millisecond on a round trip and on SQL, which an embedded store does not.",
                "With many clients the processors fill, and the sides draw together. The cache may "
                "then fall behind the 72 disks: it needs more CPU for a transaction, and bypasses "
                "flash whose reads take too long, which those of a waiting thread do. A cache pays "
                "while the disks are the bottleneck."},
  };
}

}  // namespace warmstone
