#include "bench/experiments/experiment.h"

namespace warmstone {

Experiment PlacementExperiment() {
  const auto gain = [](const char* side, const char* over, const char* swept) {
    return Quantity{metric::kOpsPerSecond, {side, swept}, Selector{over, swept}};
  };
  const char* const range_of_flash = "petstore_range=0.18";
  const Part part = {
      .title = "The same flash, as a cache or holding tables",
      .sides = {{"hdd", "--compare=hdd:12"},
                // All but item and inventory, which have the fewest reads for each byte.
                {"hdd+placed",
                 "--compare=hdd:12 --placed_tables=product,product_name,product_descn,"
                 "product_category,itemprod,account,profile,signon,category"},
                {"hdd+flash", "--compare=hdd:12+flash --warmup_reads=20000", "--warmup_reads=300"}},
      .charts = {{.title = "Throughput", .x = "petstore_range"},
                 {"Response time", metric::kMeanMs, "petstore_range"}},
      .findings = {{"Where the range is the flash's size, placing tables helps",
                    gain("hdd+placed", "hdd", range_of_flash), 1.1},
                   {"There the cache wins, as in the study",
                    gain("hdd+flash", "hdd+placed", range_of_flash), 1.1}},
  };
  return {
      .name = "placement",
      .title = "Is flash better spent on a cache, or on the busiest tables?",
      .study = "Oracle and Fujitsu, on the Database Smart Flash Cache (2010), figure 32",
      .flags =
          "--benchmarks=petstore --scale=0.22 --cache_size=1800K --flash_size=10M "
          "--flash_device=ssd:4 --wal_device=raid_cache --write_buffer_size=1M "
          "--compression_type=none --block_size=8K --bloom_bits=10 --threads=200 "
          "--warmup_reads=2000 --duration=3 --sweep=petstore_range=0.09,0.18,0.36,1",
      .quick =
          "--scale=0.02 --cache_size=256K --flash_size=4M --warmup_reads=100 --threads=16 "
          "--duration=0 --reads=10 --sweep=petstore_range=0.18,1",
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes = {"The placed tables are those with the most reads for each byte, and together they "
                "nearly fill the flash. Most reads still go to item and inventory, on disk. The "
                "cache spends the same bytes on the searched part of every table.",
                "When the whole shop is searched evenly there is no hot part to find, and "
                "placement can draw level or win: it holds the right tables from the start, and "
                "never writes to keep them.",
                "The study shows this comparison as a chart only. Disk reads here count those of "
                "placed tables too; the JSON has each device's own."},
  };
}

}  // namespace warmstone
