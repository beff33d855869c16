#include "bench/experiments/experiment.h"

namespace warmstone::experiments {

Experiment Tpch() {
  const Side disks = {"hdd", "--compare=hdd:16"};
  const Side flash = {"ssd", "--compare=ssd:8"};
  const char* const cpu_share = "cpu_share_percent";
  const Part all_queries = {
      .title = "The 22 queries",
      .sides = {disks,
                {"hdd+flash", "--compare=hdd:16+flash --warmup_reads=22", "--warmup_reads=3"},
                flash},
      .charts = {Bars("Time for all", metric::kSeconds),
                 Bars("The processors' share of the threads' time", cpu_share)},
      .published = {{"Time on disk over flash", "SanDisk, figure 4", 2.5, Time("hdd").Over("ssd")},
                    {"The same for Q18", "SanDisk, figure 4", 5,
                     Of("q18_seconds", "hdd").Over("ssd")},
                    {"CPU's share on disk", "SanDisk, figure 5A", 33.4, Of(cpu_share, "hdd")},
                    {"CPU's share on flash", "SanDisk, figure 6A", 75.2, Of(cpu_share, "ssd")}},
      .findings = {
          {"Eight flash devices take less time than sixteen disks", Time("hdd").Over("ssd"),
           AtLeast(1.1), "The processors are busy all the time on both."},
          {"On disk, less of the time is work and more is waiting",
           Of(cpu_share, "hdd").Over("ssd"), AtMost(0.9)}}};
  const Quantity past_20 = Time("ssd", "dop=20") / Time("ssd", "dop=32");
  const Part parallelism = {
      .title = "Parallelism",
      .flags = "--sweep=dop=2,8,20,32",
      .quick = "--sweep=dop=2,20,32 --queries=1,18",
      .sides = {disks, flash},
      .charts = {Lines("Time for all", metric::kSeconds, "dop")},
      .published = {{"Flash: time with 20 threads over 32", "SanDisk, figure 7", 1, past_20}},
      .findings = {{"Threads beyond twenty gain nothing", past_20, AtMost(1.1),
                    "Either there are processors to spare, or their speed has changed between two "
                    "short runs. Try --repeats."}}};
  const Part sizes = {.title = "Size",
                      .flags = "--sweep=scale=0.01,0.03,0.1,0.3",
                      .quick = "--sweep=scale=0.001,0.002 --queries=1,18",
                      .sides = {disks, flash},
                      .charts = {Lines("Time for all", metric::kSeconds, "scale")}};
  return {
      .name = "tpch",
      .title = "TPC-H's 22 queries on sixteen disks and on eight flash devices",
      .study = "SanDisk's paper on Oracle 12c data warehouses (2014)",
      .flags =
          "--benchmarks=tpch --scale=0.1 --dop=4 --compression_type=none --block_size=32K "
          "--cache_size=4M --flash_size=256M --flash_device=ssd:8",
      .quick = "--scale=0.002 --cache_size=256K --flash_size=16M",
      .parts = {all_queries, parallelism, sizes},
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

}  // namespace warmstone::experiments
