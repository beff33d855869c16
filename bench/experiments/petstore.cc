#include <string>
#include <utility>
#include <vector>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

// Of the study's 500 GB, 9 fit its DRAM, 90 are its smallest flash cache and 270 its largest.
constexpr const char* kRangeInDram = "petstore_range=0.018";
constexpr const char* kRangeOfFlash = "petstore_range=0.18";

constexpr const char* kNoDeviceInTheWay =
    "No side reads its data device here, so the processors and the log's syncs set the pace. Both "
    "vary on a shared machine: use --repeats.";

Quantity ShopGain(const char* side, const char* over, const char* swept) {
  return {metric::kOpsPerSecond, {side, swept}, Selector{over, swept}};
}

Side ShopWithFlash(std::string name, const std::string& flags, int warm_up_visits) {
  return {std::move(name),
          "--compare=hdd:12+flash --warmup_reads=" + std::to_string(warm_up_visits) + " " + flags,
          "--warmup_reads=300"};
}

std::vector<Side> ShopSides() {
  return {{"hdd", "--compare=hdd:12"},
          ShopWithFlash("hdd+flash", "", 20'000),
          {"ssd", "--compare=ssd:4"}};
}

Part ByRange() {
  return {
      .title = "By the share of the data that is searched",
      .flags = "--sweep=petstore_range=0.018,0.09,0.18,0.36",
      .quick = "--sweep=petstore_range=0.018,0.18",
      .sides = ShopSides(),
      .charts = {{.title = "Throughput", .x = "petstore_range"},
                 {"Response time", metric::kMeanMs, "petstore_range"}},
      .published = {{"Cache over disk, the range in DRAM", "Fujitsu, figure 27", 1,
                     ShopGain("hdd+flash", "hdd", kRangeInDram)}},
      .findings = {{"While the range fits DRAM, the cache is within a third of the disk",
                    ShopGain("hdd+flash", "hdd", kRangeInDram), 0.75, 1.33, kNoDeviceInTheWay},
                   {"All-flash is then within a third of the disk too",
                    ShopGain("ssd", "hdd", kRangeInDram), 0.75, 1.33, kNoDeviceInTheWay},
                   {.claim =
                        "Where the range is the flash's size, the cache gives three times the disk",
                    .quantity = ShopGain("hdd+flash", "hdd", kRangeOfFlash),
                    .at_least = 3,
                    .otherwise = "If its CPU idle is low, the cache ran out of processors."}},
  };
}

Part ByShoppers() {
  return {
      .title = "By the number of shoppers",
      .flags = "--sweep=threads=1,10,50,300",
      .quick = "--sweep=threads=1,50",
      .sides = ShopSides(),
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true},
                 {"Response time", metric::kMeanMs, "threads", "", true, true}},
      .published = {{"All-flash over disk, 300 shoppers", "Fujitsu, figure 15", 2,
                     ShopGain("ssd", "hdd", "threads=300")}},
  };
}

Part ByFlashUse() {
  return {
      .title = "When the range is twice the flash",
      .flags = "--petstore_range=0.36",
      .sides = {ShopWithFlash("hdd+flash", "", 20'000),
                ShopWithFlash("hdd+flash x2", "--flash_size=20M", 35'000),
                ShopWithFlash("hdd+flash, blocks", "--flash_mode=blocks", 20'000),
                ShopWithFlash("hdd+flash, no inventory", "--table_policy=inventory:none", 20'000),
                ShopWithFlash("hdd+flash, zstd", "--compression_type=zstd", 20'000)},
      .charts = {{.title = "Throughput"}, {"Disk reads", metric::kDiskReadsPerOp}},
      .findings = {{"A flash cache as large as the range does better",
                    ShopGain("hdd+flash x2", "hdd+flash", ""), 1.2}},
  };
}

}  // namespace

Experiment PetstoreExperiment() {
  return {
      .name = "petstore",
      .title = "What does a flash cache buy a shop whose searches outgrow its DRAM?",
      .study = "Oracle and Fujitsu, on the Database Smart Flash Cache (2010)",
      .flags =
          "--benchmarks=petstore --scale=0.22 --cache_size=1800K --flash_size=10M "
          "--flash_device=ssd:4 --wal_device=raid_cache --write_buffer_size=1M "
          "--compression_type=none --block_size=8K --bloom_bits=10 --petstore_range=0.18 "
          "--threads=50 --warmup_reads=3000 --duration=1.2",
      .quick =
          "--scale=0.02 --cache_size=256K --flash_size=4M --warmup_reads=100 --threads=16 "
          "--duration=0 --reads=4",
      .also_scaled = {"write_buffer_size"},
      .parts = {ByRange(), ByShoppers(), ByFlashUse()},
      .notes = {"DRAM, flash and data stand as 16 to 90 to 500, on twelve disks, as in the study. "
                "So a range of 0.018 fits DRAM, and one of 0.18 is the size of the flash. Fifty "
                "shoppers keep the disks busy; the study's two hundred would each have one block "
                "of so small a DRAM cache.",
                "Past DRAM the disk side collapses. The cache falls further than the study's "
                "gentle slope, and all-flash leads the disk by more than its two times, for one "
                "reason: the study's server was out of CPU at twice its disks' throughput, while a "
                "visit that DRAM serves costs us a few dozen microseconds.",
                "A visit reads neighbouring rows, which one block serves together. Cached as rows "
                "they take a read each, so the default mode makes about twice as many reads past "
                "DRAM as the mode blocks, and is the slower here.",
                "The study proposed compression, and kept its inventory off flash to spare it "
                "writes. Here an update writes nothing to flash, and the inventory is read as "
                "often as the items, so the policy none only adds disk reads."},
  };
}

}  // namespace warmstone
