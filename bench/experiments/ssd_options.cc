#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

// One disk or one flash device, and each of the cache's modes. Oracle's cache is `victim`.
std::vector<Side> HarrisonSides() {
  return {{"hdd", "--compare=hdd"},
          {"hdd+victim", "--compare=hdd+flash --flash_mode=victim"},
          {"hdd+blocks", "--compare=hdd+flash --flash_mode=blocks"},
          {"hdd+flash", "--compare=hdd+flash --flash_mode=auto"},
          {"ssd", "--compare=ssd"}};
}

Quantity TimeOverDisk(const char* side, const char* step) {
  return {
      metric::kSeconds, {.config = side, .step = step}, Selector{.config = "hdd", .step = step}};
}

Part HarrisonRandomAccess() {
  constexpr const char* kRead = "oltp_readonly1";
  constexpr const char* kUpdate = "oltp_batchupdate";
  constexpr const char* kReadSource = "Harrison, figure 4.1";
  constexpr const char* kUpdateSource = "Harrison, figure 4.2";
  return {
      .title = "Random reads, and reads with updates",
      .flags =
          "--benchmarks=oltp_readonly1,oltp_batchupdate --reads=1500 --warmup_reads=100000 "
          "--warmup_once",
      .quick = "--reads=30 --warmup_reads=4000",
      .sides = HarrisonSides(),
      .charts = {{.title = "Time for the same reads", .metric = metric::kSeconds, .step = kRead},
                 {.title = "Time for the same updates",
                  .metric = metric::kSeconds,
                  .step = kUpdate}},
      .published = {{"Reading: time with a victim cache, over disk", kReadSource, 0.26,
                     TimeOverDisk("hdd+victim", kRead)},
                    {"Reading: time on flash, over disk", kReadSource, 0.05,
                     TimeOverDisk("ssd", kRead)},
                    {"Updating: time with a victim cache, over disk", kUpdateSource, 0.31,
                     TimeOverDisk("hdd+victim", kUpdate)},
                    {"Updating: time on flash, over disk", kUpdateSource, 0.09,
                     TimeOverDisk("ssd", kUpdate)}},
      .findings = {{.claim = "A flash cache at least halves the time of random reads",
                    .quantity = TimeOverDisk("hdd+victim", kRead),
                    .at_most = 0.5},
                   {.claim = "It does so with updates too",
                    .quantity = TimeOverDisk("hdd+victim", kUpdate),
                    .at_most = 0.5}},
  };
}

Part HarrisonScans() {
  const auto last_over_first = [](const char* side) {
    return Quantity{
        metric::kSeconds, {.config = side, .position = 3}, Selector{.config = side, .position = 0}};
  };
  return {
      .title = "First and repeated full scans",
      .flags = "--benchmarks=oltp_scan,oltp_scan,oltp_scan,oltp_scan",
      .sides = HarrisonSides(),
      .charts = {{.title = "Time of each scan", .metric = metric::kSeconds},
                 {.title = "Flash's share of each scan", .metric = metric::kFlashHitPercent}},
      .published = {{"Repeated scan: time with a victim cache, over disk",
                     "Harrison, figure 4.3 (no measurable gain)",
                     1,
                     {metric::kSeconds,
                      {.config = "hdd+victim", .position = 3},
                      Selector{.config = "hdd", .position = 3}}}},
      .findings = {{.claim = "On flash, even the first scan takes less time than on disk",
                    .quantity = {metric::kSeconds,
                                 {.config = "ssd", .position = 0},
                                 Selector{.config = "hdd", .position = 0}},
                    .at_most = 0.9},
                   {.claim = "In mode blocks, the fourth scan takes less time than the first",
                    .quantity = last_over_first("hdd+blocks"),
                    .at_most = 0.9},
                   {.claim = "Flash then serves nearly all of it",
                    .quantity = {metric::kFlashHitPercent, {.config = "hdd+blocks", .position = 3}},
                    .at_least = 95},
                   {.claim =
                        "In mode victim, the fourth scan saves at most a tenth of the first's time",
                    .quantity = last_over_first("hdd+victim"),
                    .at_least = 0.9}},
  };
}

}  // namespace

Experiment SsdOptionsExperiment() {
  return {
      .name = "ssd_options",
      .title = "A flash cache, or the table on flash: random reads, updates and scans",
      .study = "Guy Harrison, Evaluating the options for exploiting SSD (2011)",
      .flags =
          "--oltp_orders=400000 --compression_type=none --cache_size=2M --flash_size=256M "
          "--flash_device=ssd --threads=1",
      .quick = "--oltp_orders=20000 --cache_size=100K --flash_size=16M",
      .also_scaled = {"oltp_orders"},
      .parts = {HarrisonRandomAccess(), HarrisonScans()},
      .notes =
          {("The cache holds the whole table, and is measured warm. Harrison's times include "
            "filling it, which takes one disk read for each block, so his cache gains less than "
            "his "
            "flash device. How much less depends on the number of reads, which he does not give."),
           ("His flash was a PCIe card, and ours is one module of an F5100. It reads at random "
            "eleven times as fast as the disk and in sequence under three times, and a scan needs "
            "processor time besides."),
           ("An update goes to the write buffer and, at the commit, to the log. Nothing rewrites a "
            "block in place, so updates cost a cache less here than they did in Oracle. The run is "
            "shorter than 10,000 rows and so commits once; --reads makes it longer."),
           ("Mode victim is the design of Oracle's flash cache: it holds what leaves the DRAM "
            "cache. Oracle's scans go past both, and neither gain nor lose. RocksDB's go through "
            "them, so a repeated scan fetches each block from flash by itself, without readahead, "
            "and is far slower than the disk."),
           ("Mode blocks sits below the files, like the directCache of figure 4.4, and reads "
            "ahead. hdd+flash is mode auto, which adds rows to it. In both, the first scan is "
            "only remembered, the second fills the flash, and later ones read it.")},
  };
}

}  // namespace warmstone
