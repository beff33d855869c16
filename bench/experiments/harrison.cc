#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

constexpr const char* kHarrisonStudy =
    "Guy Harrison, Evaluating the options for exploiting SSD (2011)";

Part ShrinkingMemory(const char* title, const std::string& step) {
  const char* const disk = "spills on hdd";
  const char* const flash = "spills on ssd";
  const auto passes = [](const char* swept) { return Of("spill_passes", /*side=*/"", swept); };
  return {
      .title = title,
      .flags = "--benchmarks=" + step,
      .sides = {{disk, "--temp_device=hdd"}, {flash, "--temp_device=ssd"}},
      .charts = {Lines("Time", metric::kSeconds, "work_memory", kLogX),
                 Lines("Passes", "spill_passes", "work_memory", kLogX)},
      .findings = {{"With 32 MiB nothing spills", passes("work_memory=32M"), AtMost(0)},
                   {"With 4 MiB and one pass, flash saves time",
                    Time(flash, "work_memory=4M").Over(disk), AtMost(0.9)},
                   {"With 256 KiB it takes several passes", passes("work_memory=256K"), AtLeast(2)},
                   {"Flash then saves over two thirds of the time",
                    Time(flash, "work_memory=256K").Over(disk), AtMost(0.33)}}};
}

}  // namespace

Experiment SsdOptions() {
  // One disk or one flash device, and each of the cache's modes. Oracle's cache is `victim`.
  const std::vector<Side> sides = {{"hdd", "--compare=hdd"},
                                   {"hdd+victim", "--compare=hdd+flash --flash_mode=victim"},
                                   {"hdd+blocks", "--compare=hdd+flash --flash_mode=blocks"},
                                   {"hdd+flash", "--compare=hdd+flash --flash_mode=auto"},
                                   {"ssd", "--compare=ssd"}};
  const auto reading = [](const char* side) {
    return Time(side).InStep("oltp_readonly1").Over("hdd");
  };
  const auto updating = [](const char* side) {
    return Time(side).InStep("oltp_batchupdate").Over("hdd");
  };
  const Part random_access = {
      .title = "Random reads, and reads with updates",
      .flags =
          "--benchmarks=oltp_readonly1,oltp_batchupdate --reads=1500 --warmup_reads=100000 "
          "--warmup_once",
      .quick = "--reads=30 --warmup_reads=4000",
      .sides = sides,
      .charts = {Bars("Time for the same reads", metric::kSeconds, "oltp_readonly1"),
                 Bars("Time for the same updates", metric::kSeconds, "oltp_batchupdate")},
      .published = {{"Reading: time with a victim cache, over disk", "Harrison, figure 4.1", 0.26,
                     reading("hdd+victim")},
                    {"Reading: time on flash, over disk", "Harrison, figure 4.1", 0.05,
                     reading("ssd")},
                    {"Updating: time with a victim cache, over disk", "Harrison, figure 4.2", 0.31,
                     updating("hdd+victim")},
                    {"Updating: time on flash, over disk", "Harrison, figure 4.2", 0.09,
                     updating("ssd")}},
      .findings = {{"A flash cache at least halves the time of random reads", reading("hdd+victim"),
                    AtMost(0.5)},
                   {"It does so with updates too", updating("hdd+victim"), AtMost(0.5)},
                   {"The default mode reads within a tenth of the victim cache's time",
                    reading("hdd+flash") / reading("hdd+victim"), AtMost(1.1)},
                   {"So it does with updates", updating("hdd+flash") / updating("hdd+victim"),
                    AtMost(1.1)}}};

  const auto first_scan = [](const char* side) { return Time(side).AtPosition(0); };
  const auto fourth_scan = [](const char* side) { return Time(side).AtPosition(3); };
  const Part scans = {
      .title = "First and repeated full scans",
      .flags = "--benchmarks=oltp_scan,oltp_scan,oltp_scan,oltp_scan",
      .sides = sides,
      .charts = {Bars("Time of each scan", metric::kSeconds),
                 Bars("Flash's share of each scan", metric::kFlashHitPercent)},
      .published = {{"Repeated scan: time with a victim cache, over disk",
                     "Harrison, figure 4.3 (no measurable gain)", 1,
                     fourth_scan("hdd+victim").Over("hdd")}},
      .findings = {{"On flash, even the first scan takes less time than on disk",
                    first_scan("ssd").Over("hdd"), AtMost(0.9)},
                   {"In mode blocks, the fourth scan takes less time than the first",
                    fourth_scan("hdd+blocks") / first_scan("hdd+blocks"), AtMost(0.8)},
                   {"The default mode's is within a tenth of that",
                    fourth_scan("hdd+flash").Over("hdd+blocks"), AtMost(1.1)},
                   {"Flash then serves nearly all of it",
                    Of(metric::kFlashHitPercent, "hdd+blocks").AtPosition(3), AtLeast(95)},
                   {"In mode victim, the fourth scan saves at most a tenth of the first's time",
                    fourth_scan("hdd+victim") / first_scan("hdd+victim"), AtLeast(0.9)}}};
  return {
      .name = "ssd_options",
      .title = "A flash cache, or the table on flash: random reads, updates and scans",
      .study = kHarrisonStudy,
      .flags =
          "--oltp_orders=400000 --compression_type=none --cache_size=2M --flash_size=256M "
          "--flash_device=ssd --threads=1",
      .quick = "--oltp_orders=20000 --cache_size=100K --flash_size=16M",
      .also_scaled = {"oltp_orders"},
      .parts = {random_access, scans},
      .notes =
          {("The cache holds the whole table, and is measured warm. Harrison's times include "
            "filling it, which takes one disk read for each block, so his cache gains less than "
            "his flash device. How much less depends on the number of reads, which he does not "
            "give."),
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

Experiment Temp() {
  return {
      .name = "temp",
      .title = "Sorts and joins that spill to disk or to flash",
      .study = kHarrisonStudy,
      .flags = "--scale=0.05 --dop=1 --compare=ssd:8 --sweep=work_memory=32M,4M,1M,256K",
      .quick = "--scale=0.001 --sweep=work_memory=32M,128K",
      .also_scaled = {"work_memory"},
      .parts = {ShrinkingMemory("Sorting the orders", "dss_sort"),
                ShrinkingMemory("Joining the line items to them", "dss_join")},
      .notes =
          {("Harrison's figures 4.5 and 4.6 show sorts, without numbers: flash helps one pass, "
            "and several passes far more. The join is our addition."),
           ("Less memory costs twice. There are more passes, and the buffers shrink, so that "
            "the same bytes take more and smaller requests, each with a seek on a disk."),
           "The tables are on flash on both sides, so that only the spills' device differs."},
  };
}

}  // namespace warmstone::experiments
