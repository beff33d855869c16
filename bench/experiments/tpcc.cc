#include <string>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

// The throughput of a side over that of the disks, each at its best.
Quantity TpccGain(const char* side) { return {metric::kOpsPerSecond, {side}, Selector{"hdd"}}; }

Side TpccPlaced(const char* name, const std::string& tables) {
  return {name, "--compare=hdd:8 --placed_tables=c_customer_by_name,c_order_by_customer" + tables};
}

Part TpccByUseOfFlash() {
  return {
      .title = "Flash as a cache, holding some tables, or holding all",
      .flags = "--threads=64 --warmup_reads=6000",
      .quick = "--threads=16",
      .sides = {{"hdd", "--compare=hdd:8"},
                {"hdd+flash", "--compare=hdd:8+flash"},
                {"hdd+flash x4", "--compare=hdd:8+flash --flash_size=48M"},
                TpccPlaced("hdd+indexes", ""),
                TpccPlaced("hdd+indexes+stock", ",c_stock"),
                TpccPlaced("hdd+indexes+4 tables", ",c_stock,c_customer,c_order_line,c_order"),
                {"ssd", "--compare=nvme:2"}},
      .charts = {{.title = "Throughput"}, {"Response time", metric::kP99Ms}},
      .published = {{"The indexes on flash", "Dell, figure 7", 1.14, TpccGain("hdd+indexes")},
                    {"The stock too", "Dell, figure 7", 2.9, TpccGain("hdd+indexes+stock")},
                    {"Four tables too", "Dell, figure 7", 4.1, TpccGain("hdd+indexes+4 tables")},
                    {"The cache", "Dell, summary", 1.445, TpccGain("hdd+flash")},
                    {"Four times the cache", "Dell, summary", 1.445, TpccGain("hdd+flash x4")}},
      .findings = {{"All-flash is well ahead of disk", TpccGain("ssd"), 3},
                   {"The cache is ahead of disk", TpccGain("hdd+flash"), 1.1},
                   {"The indexes alone gain little", TpccGain("hdd+indexes"), 0.8, 1.4},
                   {"The stock gains much", TpccGain("hdd+indexes+stock"), 1.5}},
  };
}

Part TpccByClients() {
  const Quantity most_clients = {metric::kClients,
                                 {.config = "ssd", .most_p99_ms = 1000},
                                 Selector{.config = "hdd", .most_p99_ms = 1000}};
  return {
      .title = "Disk and all-flash, by the number of clients",
      .flags = "--sweep=threads=32,64,128,256 --warmup_reads=2000",
      .quick = "--sweep=threads=4,16",
      .sides = {{"hdd", "--compare=hdd:8"}, {"ssd", "--compare=nvme:2"}},
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true},
                 {"Response time", metric::kP99Ms, "threads", "", true, true}},
      .published = {{"All-flash over disk, peak to peak", "Dell, summary", 5.69, TpccGain("ssd")},
                    {"Clients within a second, all-flash over disk", "Dell, figure 6", 3.5,
                     most_clients}},
  };
}

}  // namespace

Experiment TpccExperiment() {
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
      .parts = {TpccByUseOfFlash(), TpccByClients()},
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

}  // namespace warmstone
