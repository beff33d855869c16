#include "bench/experiments/experiment.h"

namespace warmstone::experiments {

Experiment Tpcc() {
  const auto gain = [](const char* side) { return Rate(side).Over("hdd"); };  // Each at its best.
  const std::string indexes =
      "--compare=hdd:8 --placed_tables=c_customer_by_name,c_order_by_customer";
  const Part by_use_of_flash = {
      .title = "Flash as a cache, holding some tables, or holding all",
      .flags = "--threads=64 --warmup_reads=6000",
      .quick = "--threads=16",
      .sides = {{"hdd", "--compare=hdd:8"},
                {"hdd+flash", "--compare=hdd:8+flash"},
                {"hdd+flash x4", "--compare=hdd:8+flash --flash_size=48M"},
                {"hdd+indexes", indexes},
                {"hdd+indexes+stock", indexes + ",c_stock"},
                {"hdd+indexes+4 tables", indexes + ",c_stock,c_customer,c_order_line,c_order"},
                {"ssd", "--compare=nvme:2"}},
      .charts = {Bars("Throughput", metric::kOpsPerSecond), Bars("Response time", metric::kP99Ms)},
      .published = {{"The indexes on flash", "Dell, figure 7", 1.14, gain("hdd+indexes")},
                    {"The stock too", "Dell, figure 7", 2.9, gain("hdd+indexes+stock")},
                    {"Four tables too", "Dell, figure 7", 4.1, gain("hdd+indexes+4 tables")},
                    {"The cache", "Dell, summary", 1.445, gain("hdd+flash")},
                    {"Four times the cache", "Dell, summary", 1.445, gain("hdd+flash x4")}},
      .findings = {{"All-flash is well ahead of disk", gain("ssd"), AtLeast(3)},
                   {"The cache is ahead of disk", gain("hdd+flash"), AtLeast(1.1)},
                   {"The indexes alone gain little", gain("hdd+indexes"), Between(0.8, 1.4)},
                   {"The stock gains much", gain("hdd+indexes+stock"), AtLeast(1.5)}}};
  const Quantity most_clients = {metric::kClients, {.config = "ssd", .most_p99_ms = 1000}};
  const Part by_clients = {
      .title = "Disk and all-flash, by the number of clients",
      .flags = "--sweep=threads=32,64,128,256 --warmup_reads=2000",
      .quick = "--sweep=threads=4,16",
      .sides = {{"hdd", "--compare=hdd:8"}, {"ssd", "--compare=nvme:2"}},
      .charts = {Lines("Throughput", metric::kOpsPerSecond, "threads", kLogX),
                 Lines("Response time", metric::kP99Ms, "threads", kLogXY)},
      .published = {{"All-flash over disk, peak to peak", "Dell, summary", 5.69, gain("ssd")},
                    {"Clients within a second, all-flash over disk", "Dell, figure 6", 3.5,
                     most_clients.Over("hdd")}}};
  return {
      .name = "tpcc",
      .title = "Where should flash go under TPC-C's transactions?",
      .study = "Dell, on PCIe SSDs under an Oracle OLTP database (2012)",
      .flags =
          "--benchmarks=tpcc --scale=1 --cache_size=5M --flash_size=12M --flash_device=nvme "
          "--wal_device=raid_cache --write_buffer_size=1M --compression_type=none "
          "--block_size=8K --bloom_bits=10 --duration=5",
      .quick = "--scale=0.01 --cache_size=128K --warmup_reads=100 --duration=0 --reads=4",
      .also_scaled = {"write_buffer_size"},
      .parts = {by_use_of_flash, by_clients},
      .notes = {"This follows TPC-C, but is no audited result. As in the study, the data is on "
                "eight disks, and DRAM, the two flash caches and the data stand as about 8 to 20 "
                "and 80 to 500. The sides of a part have the same clients, by default 64 in the "
                "first, and the same warm-up. A side may not have peaked by the most clients "
                "tried. The study's 569% is taken as 5.69 times, and its three set-ups differ in "
                "servers and data.",
                "The study does not name its four tables; ours are the stock, customers, orders "
                "and order lines. Our indexes are only the two secondary ones, since a table's own "
                "index is always in memory.",
                "The study's cache gained nothing from growing, because Oracle then waited for "
                "dirty blocks to be written to disk one at a time. Ours does gain: an LSM tree "
                "writes in long runs, and a read never waits for room in the cache.",
                "The study's limit of a second was on the mean response time of users who pause. "
                "Ours is on the 99th percentile, which Stock-Level's long run of reads decides, "
                "and is only as fine as the numbers of clients tried, which double. A side that is "
                "within the limit at the last of them may have room for more."},
  };
}

}  // namespace warmstone::experiments
