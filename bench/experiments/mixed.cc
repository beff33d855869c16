#include "bench/experiments/experiment.h"

namespace warmstone::experiments {

Experiment Mixed() {
  const char* const hits = "oltp_flash_hit_percent";
  const Side alone = {"hdd+flash, no reports", "--mixed_reports=0"};
  const Side automatic = {"hdd+flash, scans=auto", "--flash_scans=auto"};
  const Side always = {"hdd+flash, scans=always", "--flash_scans=always"};
  const Part part = {
      .title = "Order lookups, alone and beside reports",
      .sides = {alone, automatic, always},
      .charts = {Bars("The lookups' own flash hits", hits), Bars("Lookups", metric::kOpsPerSecond),
                 Bars("Response time of lookups", metric::kP99Ms)},
      .findings = {{"With scans=auto, the lookups keep their flash hits to within 5%",
                    Of(hits, automatic.name).Over(alone.name), AtLeast(0.95)},
                   {"With scans=always, the reports take flash from them",
                    Of(hits, always.name).Over(automatic.name), Between(0, 0.95)}}};
  return {
      .name = "mixed",
      .title = "Do reports push the transactions' data out of flash?",
      .study = "none; this comparison is ours",
      .flags =
          "--benchmarks=mixed --compare=hdd:12+flash --scale=0.1 --cache_size=1M --flash_size=8M "
          "--flash_device=ssd:4 --block_size=8K --bloom_bits=10 --threads=32 --rate=2000 "
          "--dop=2 --warmup_reads=120000 --duration=15",
      .quick = "--scale=0.01 --cache_size=128K --flash_size=4M --warmup_reads=3000 --duration=0.3",
      .parts = {part},
      .notes =
          {"Clients look up an order, its customer and its first line; nine in ten ask for the "
           "same tenth of the orders. Meanwhile one client runs the reports R1 to R7 on the "
           "same tables, again and again.",
           "The lookups' own hits are counted on their threads: of the reads that DRAM could "
           "not serve, the share that flash did. The column of flash hits is the whole "
           "store's, and falls whenever a report reads the disk.",
           "With scans=auto a small table whose scan repeats and fits is still admitted, and so "
           "are the rows that R5 and R6 look up. That costs the lookups a little of their flash.",
           "Keeping their flash does not shield the lookups from all else: those that miss "
           "still wait behind the reports' long reads, and all share the processors."},
  };
}

}  // namespace warmstone::experiments
