// The pet store of Oracle's and Fujitsu's paper on the Database Smart Flash Cache.
#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

// Of the study's 500 GB, 9 fit its DRAM, 90 are its smallest flash cache and 270 its largest.
constexpr const char* kRangeInDram = "petstore_range=0.018";
constexpr const char* kRangeOfFlash = "petstore_range=0.18";

std::string ShopFlags(const std::string& more) {
  return "--benchmarks=petstore --scale=0.22 --cache_size=1800K "
         "--flash_device=ssd:4 --wal_device=raid_cache --write_buffer_size=1M "
         "--compression_type=none --block_size=8K --bloom_bits=10 " +
         more;
}

std::string QuickShopFlags(const std::string& more) {
  return "--scale=0.02 --cache_size=256K --flash_size=4M --warmup_reads=100 --threads=16 " + more;
}

Side ShopWithFlash(const char* name, const std::string& flags = "", int warm_up_visits = 20'000) {
  return {name,
          "--compare=hdd:12+flash --warmup_reads=" + std::to_string(warm_up_visits) + " " + flags,
          "--warmup_reads=300"};
}

// All but item and inventory, which have the fewest reads for each byte.
Side ShopWithPlacedTables(const std::string& disks) {
  return {"hdd+placed", "--compare=" + disks +
                            " --placed_tables=product,product_name,product_descn,product_category,"
                            "itemprod,account,profile,signon,category"};
}

std::vector<Chart> ChartsByRange() {
  return {Lines("Throughput", metric::kOpsPerSecond, "petstore_range"),
          Lines("Response time", metric::kMeanMs, "petstore_range")};
}

}  // namespace

Experiment Petstore() {
  const char* const no_device_in_the_way =
      "No side reads its data device here, so the processors and the log's syncs set the pace. "
      "Both vary on a shared machine: use --repeats.";
  const std::vector<Side> sides = {
      {"hdd", "--compare=hdd:12"}, ShopWithFlash("hdd+flash"), {"ssd", "--compare=ssd:4"}};
  const Quantity cache_gain_in_dram = Rate("hdd+flash", kRangeInDram).Over("hdd");
  const Part by_range = {
      .title = "By the share of the data that is searched",
      .flags = "--sweep=petstore_range=0.018,0.09,0.18,0.36",
      .quick = "--sweep=petstore_range=0.018,0.18",
      .sides = sides,
      .charts = ChartsByRange(),
      .published = {{"Cache over disk, the range in DRAM", "Fujitsu, figure 27", 1,
                     cache_gain_in_dram}},
      .findings = {
          {"While the range fits DRAM, the cache is within a quarter of the disk",
           cache_gain_in_dram, Between(0.8, 1.25), no_device_in_the_way},
          {"All-flash is then within a quarter of the disk too",
           Rate("ssd", kRangeInDram).Over("hdd"), Between(0.8, 1.25), no_device_in_the_way},
          {"Where the range is the flash's size, the cache gives three times the disk",
           Rate("hdd+flash", kRangeOfFlash).Over("hdd"), AtLeast(3),
           "If its CPU idle is low, the cache ran out of processors."}}};
  const Part by_shoppers = {
      .title = "By the number of shoppers",
      .flags = "--sweep=threads=1,10,50,300",
      .quick = "--sweep=threads=1,50",
      .sides = sides,
      .charts = {Lines("Throughput", metric::kOpsPerSecond, "threads", kLogX),
                 Lines("Response time", metric::kMeanMs, "threads", kLogXY)},
      .published = {{"All-flash over disk, 300 shoppers", "Fujitsu, figure 15", 2,
                     Rate("ssd", "threads=300").Over("hdd")}}};
  const Part by_use_of_flash = {
      .title = "When the range is twice the flash",
      .flags = "--petstore_range=0.36",
      .sides = {ShopWithFlash("hdd+flash"),
                ShopWithFlash("hdd+flash x2", "--flash_size=8M", 35'000),
                ShopWithFlash("hdd+flash, blocks", "--flash_mode=blocks"),
                ShopWithFlash("hdd+flash, victim", "--flash_mode=victim"),
                ShopWithFlash("hdd+flash, no inventory", "--table_policy=inventory:none"),
                ShopWithFlash("hdd+flash, zstd", "--compression_type=zstd")},
      .charts = {Bars("Throughput", metric::kOpsPerSecond),
                 Bars("Disk reads", metric::kDiskReadsPerOp)},
      .findings = {{"A flash cache as large as the range does better",
                    Rate("hdd+flash x2").Over("hdd+flash"), AtLeast(1.2)},
                   {"The default mode is within a tenth of the mode blocks, or ahead",
                    Rate("hdd+flash").Over("hdd+flash, blocks"), AtLeast(0.9)},
                   {"So it is of the mode victim", Rate("hdd+flash").Over("hdd+flash, victim"),
                    AtLeast(0.9)}}};
  return {
      .name = "petstore",
      .title = "What does a flash cache buy a shop whose searches outgrow its DRAM?",
      .study = "Oracle and Fujitsu, on the Database Smart Flash Cache (2010)",
      .flags = ShopFlags(
          "--flash_size=4M --petstore_range=0.18 --threads=50 --warmup_reads=3000 --duration=1.2"),
      .quick = QuickShopFlags("--duration=0 --reads=4"),
      .also_scaled = {"write_buffer_size"},
      .parts = {by_range, by_shoppers, by_use_of_flash},
      .notes = {"What DRAM, flash and twelve disks hold stands as 16 to 90 to 500, as in the "
                "study; our flash is smaller, for it compresses the shop to a third. "
                "So a range of 0.018 fits DRAM, and one of 0.18 fills the flash. Fifty "
                "shoppers keep the disks busy; the study's two hundred would each have one block "
                "of so small a DRAM cache.",
                "Past DRAM the disk side collapses. The cache falls further than the study's "
                "gentle slope, and all-flash leads the disk by more than its two times, for one "
                "reason: the study's server was out of CPU at twice its disks' throughput, while a "
                "visit that DRAM serves costs us a few dozen microseconds.",
                "A visit reads neighbouring rows, which one block serves together.",
                "The study proposed compression, and kept its inventory off flash to spare it "
                "writes. Here an update writes nothing to flash, and the inventory is read as "
                "often as the items, so the policy none only adds disk reads."},
  };
}

Experiment Placement() {
  const Part part = {
      .title = "The same flash, as a cache or holding tables",
      .sides = {{"hdd", "--compare=hdd:12"},
                ShopWithPlacedTables("hdd:12"),
                ShopWithFlash("hdd+flash")},
      .charts = ChartsByRange(),
      .findings = {{"Where the range is the flash's size, placing tables helps",
                    Rate("hdd+placed", kRangeOfFlash).Over("hdd"), AtLeast(1.1)},
                   {"There the cache wins, as in the study",
                    Rate("hdd+flash", kRangeOfFlash).Over("hdd+placed"), AtLeast(1.1)}}};
  return {
      .name = "placement",
      .title = "Is flash better spent on a cache, or on the busiest tables?",
      .study = "Oracle and Fujitsu, on the Database Smart Flash Cache (2010), figure 32",
      .flags = ShopFlags("--flash_size=10M --threads=200 --warmup_reads=2000 --duration=3 "
                         "--sweep=petstore_range=0.09,0.18,0.36,1"),
      .quick = QuickShopFlags("--duration=0 --reads=10 --sweep=petstore_range=0.18,1"),
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes = {"The placed tables are those with the most reads for each byte, and together they "
                "nearly fill the flash. Most reads still go to item and inventory, on disk. The "
                "cache spends the same bytes on the searched part of every table, and compresses "
                "it to a third.",
                "When the whole shop is searched evenly there is no hot part to find, and "
                "placement can draw level or win: it holds the right tables from the start, and "
                "never writes to keep them.",
                "The study shows this comparison as a chart only. Disk reads here count those of "
                "placed tables too; the JSON has each device's own."},
  };
}

Experiment Purchase() {
  const Part part = {
      .title = "Five ways to spend the money, beside twelve disks",
      .sides = {{"hdd", "--compare=hdd:12,stripe=64K"},
                {"hdd:24", "--compare=hdd:24,stripe=64K"},
                {"hdd:48", "--compare=hdd:48,stripe=64K"},
                {"hdd+dram", "--compare=hdd:12,stripe=64K --cache_size=12M --warmup_reads=20000",
                 "--cache_size=1M --warmup_reads=300"},
                {"hdd+flash", "--compare=hdd:12,stripe=64K+flash --warmup_reads=20000",
                 "--warmup_reads=300"},
                ShopWithPlacedTables("hdd:12,stripe=64K"),
                {"ssd", "--compare=ssd:4"}},
      .charts = {{.title = "Response time", .metric = metric::kP99Ms, .log_y = true},
                 Bars("Price", "price"),
                 Bars("Power", "watts")}};
  return {
      .name = "purchase",
      .title = "What is the cheapest storage that meets the limit?",
      .study = "Oracle, on the F5100 (2010), table 2.1; Oracle and Fujitsu (2010)",
      .flags =
          "--benchmarks=petstore --rate=1500 --p99_limit_ms=50 --scale=0.22 --petstore_range=0.18 "
          "--cache_size=1800K --flash_size=10M --flash_device=ssd:4 --wal_device=raid_cache "
          "--write_buffer_size=1M --compression_type=none --block_size=8K --bloom_bits=10 "
          "--threads=200 --warmup_reads=2000 --duration=7",
      .quick = QuickShopFlags("--rate=500 --duration=0 --reads=5"),
      .also_scaled = {"write_buffer_size"},
      .parts = {part},
      .notes =
          {"Every set-up gets the same requests at the same rate, and a request's time counts "
           "from when it was due. Choose yours with --rate, --p99_limit_ms and "
           "--petstore_range, which is the share of the shop that is searched. For another "
           "workload or other set-ups, give --benchmarks and --compare. More disks can only be "
           "emulated: with --data_device=real those sides repeat the first.",
           "DRAM, flash and data stand as about 16 to 90 to 500, as in Fujitsu's study. The "
           "larger DRAM, the flash cache and the placed tables are of about one size. The cache's "
           "index counts as DRAM, in the proportion measured here, which overstates that of a "
           "large cache.",
           "The stripes are narrow because the tables are small. With wider ones the searched rows "
           "would lie on a few disks, and more disks would get nothing to do.",
           "The default prices are round figures for today, so put in your own quotes. In the "
           "F5100 study flash cost 17 times as much as disk for a byte, and a thirteenth as "
           "much for a read. Its figures are --price_spindle=708 --price_disk=0 "
           "--price_flash=86 --watts_spindle=25 --watts_flash=4, for disks of 146 GB."},
  };
}

}  // namespace warmstone::experiments
