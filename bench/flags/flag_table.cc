#include "bench/flags/flag_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

#include "bench/families.h"

namespace warmstone {
namespace {

constexpr std::string_view kIntroduction =
    R"(Measures a Warmstone store, on your own devices or on emulated ones. It takes db_bench's flags and
prints its result lines. Unless --use_existing_db or a flag under "Comparing" is given, it first WIPES
the database in --db. Sizes may have units, such as 64M or 1.5G.

The published studies' comparisons:
  warmstone_bench --experiment=list

What would flash buy on an emulated array of twelve disks?
  warmstone_bench --compare=hdd:12,hdd:12+flash,ssd --flash_device=ssd --flash_size=32M \
      --benchmarks=fillseq,compact,readrandom --key_dist=zipf --threads=16 --reads=2000 \
      --fast_load --warmup_reads=200000

On your own disk and flash:
  warmstone_bench --db=/mnt/disk/db --flash_path=/mnt/nvme/cache --flash_size=1G \
      --benchmarks=fillseq,compact,readrandom,stats --key_dist=zipf --use_direct_reads
)";

constexpr int64_t kMostThreads = 4096;
constexpr int64_t kMostShardBits = 19;
constexpr int64_t kMostInt = std::numeric_limits<int>::max();
constexpr Range<int64_t> kAnyInteger = {.least = std::numeric_limits<int64_t>::min()};
constexpr Range<int64_t> kPositive = {.least = 1};
constexpr Range<int64_t> kSeconds = {.most = kMostInt};
constexpr double kMostSeconds = kMostInt;

void AddRunFlags(FlagSet& flags, Command& command, RawFlags& raw) {
  RunFlags& run = command.run;
  flags.Group("Run");
  flags.Text("benchmarks", raw.benchmarks, "STEP,...",
             "The steps to run, in order; see the list below (default: most of db_bench's)");
  flags.Text("db", command.store.db, "DIR", "The database (default: in the temporary directory)");
  flags.Text("wal_dir", command.store.wal_dir, "DIR", "The write-ahead log (default: in --db)");
  flags.Bool("use_existing_db", command.store.use_existing_db,
             "Keep the database, and skip the fill steps");
  flags.Real("scale", run.scale, {1e-4, 1e6},
             "Multiplies the tables that a step loads, and an experiment's data and caches");
  flags.Integer("reads", run.reads, kAnyInteger,
                "Reads or transactions by each thread; -1 means --num, or ten seconds");
  flags.Real("duration", run.duration, {0, kMostSeconds},
             "Seconds for each random step, in place of its count");
  flags.Integer("threads", run.threads, {1, kMostThreads}, "Concurrent clients");
  flags.Real("think_ms", run.think_ms, {0, kMostSeconds},
             "The mean of a client's random rest before each request");
  flags.Real("rate", run.rate, {0, 1e9},
             "Requests that fall due each second, for all clients together; latency then counts "
             "from when each was due");
  flags.Integer("seed", run.seed, kAnyInteger, "Seed of the requests; 0 takes the clock");
  flags.Integer("warmup_reads", run.warmup_reads, {},
                "Unmeasured operations in all before each step that reads, transactions included, "
                "with the emulated delays off");
  flags.Integer("warmup_writes", run.warmup_writes, {}, "The same before a step that only writes");
  flags.Bool("warmup_once", run.warmup_once, "Warm up only the first such step");
  flags.Bool("fast_load", command.fast_load,
             "Treat fill steps, and a flush or compact after one, as loading: one thread, with "
             "the emulated delays off, and once for a whole comparison");
}

void AddComparingFlags(FlagSet& flags, Command& command, RawFlags& raw) {
  flags.Group(kComparingFlags);
  flags.Text("compare", raw.compare, "CONFIG,...",
             "Run the steps on scratch data under each configuration, such as hdd,hdd+flash,ssd, "
             "and end with one table. Stock RocksDB is hdd+rocksdb, or with a cache of "
             "--flash_size hdd+block_cache, +row_cache, +compressed_cache or +persistent_cache");
  flags.Text(
      "sweep", raw.sweep, "FLAG=VALUE,...",
      "The same for each value of a flag, such as threads=1,8,64; give it again for another");
  flags.Integer("repeats", command.repeats, {1, 1000},
                "Measure this many times, and report the median and the spread");
  flags.Bool("interleave", command.interleave,
             "Keep all sides open, and let them take turns at their repeats and points");
  flags.Text("experiment", raw.experiment, "NAME",
             "Run a whole comparison, whose flags yours override; list names them");
  flags.Integer("part", raw.part, {},
                "Run only this part of the experiment, counting from 1; 0 is all");
  flags.Bool("quick", raw.quick, "Shrink the experiment to a few seconds, to see it work");
}

void AddDeviceFlags(FlagSet& flags, RawFlags& raw) {
  flags.Group(kFlashFlags);
  raw.flash.AddTo(flags);
  flags.Group(kDeviceFlags);
  flags.Text("data_device", raw.data_device, "DEVICE",
             "real, or an emulated hdd, ssd, nvme, cloud or raid_cache; hdd:12 stripes twelve; "
             "latency=90us,iops=400000,bandwidth=3G/s is a data sheet");
  flags.Text("flash_device", raw.flash_device, "DEVICE", "The same, for each flash path");
  flags.Text("wal_device", raw.wal_device, "DEVICE",
             "The same, for the write-ahead log (default: it shares the data device)");
  flags.Text("temp_device", raw.temp_device, "DEVICE", "The same, for what queries spill");
  flags.Text("placed_device", raw.placed_device, "DEVICE",
             "The same, for --placed_tables (default: as --flash_device)");
  flags.Text("backup_device", raw.backup_device, "DEVICE", "The same, for backups");
  flags.Text("placed_tables", raw.placed_tables, "LIST",
             "Tables to move to --placed_dir once they are loaded");
  flags.Text("placed_dir", raw.placed_dir, "DIR",
             "For those tables (default: beside --flash_path, or else --db)");
  flags.Text("backup_dir", raw.backup_dir, "DIR",
             "For the steps backup and restore (default: --db with -bench-backup added)");
}

void AddStoreFlags(FlagSet& flags, StoreFlags& store) {
  flags.Group("Writing");
  flags.Choice("compression_type", store.compression_type, CompressionTypeNames(),
               "Of table files");
  flags.Size("write_buffer_size", store.write_buffer_size, {1, 64 * kGiB},
             "Bytes in a write buffer");
  flags.Integer("max_write_buffer_number", store.max_write_buffer_number, {1, kMostInt},
                "The most write buffers");
  flags.Size("target_file_size_base", store.target_file_size_base, kPositive,
             "Size of a table file");
  flags.Size("max_bytes_for_level_base", store.max_bytes_for_level_base, kPositive,
             "Size of level 1");
  flags.Integer("max_background_jobs", store.max_background_jobs, {0, kMostThreads},
                "The most flushes and compactions at once");
  flags.Bool("disable_auto_compactions", store.disable_auto_compactions, "Compact only when told");
  flags.Bool("use_direct_io_for_flush_and_compaction", store.use_direct_io_for_flush_and_compaction,
             "Write table files past the page cache");
  flags.Text("rocksdb_options", store.rocksdb_options, "TEXT",
             "Further RocksDB options, such as 'num_levels=8;bytes_per_sync=1048576'");

  flags.Group("Reading");
  flags.Size("memory", store.memory, {0, 1024 * kTiB},
             "All the DRAM of the store, from which the sizes that are not given follow");
  flags.Size("cache_size", store.cache_size, {0, 1024 * kTiB},
             "DRAM for cached rows and blocks together");
  flags.Integer("cache_numshardbits", store.cache_numshardbits, {-1, kMostShardBits},
                "The block cache has 2^N shards; -1 lets RocksDB choose");
  flags.Bool("cache_index_and_filter_blocks", store.cache_index_and_filter_blocks,
             "Count indexes and filters against --cache_size");
  flags.Size("block_size", store.block_size, {1, kGiB}, "Bytes in a block, uncompressed");
  flags.Integer("bloom_bits", store.bloom_bits, {-1, 100}, "Bloom filter bits a key; -1 is none");
  flags.Integer("open_files", store.open_files, {-1, kMostInt}, "The most open files; -1 is all");
  flags.Bool("use_direct_reads", store.use_direct_reads,
             "Read past the page cache; the default with emulation and --compare");
  flags.Bool("record_workload", store.record_workload,
             "Sample the workload and save statistics, for the warmstone tool");
}

void AddReportFlags(FlagSet& flags, ReportFlags& report, StoreFlags& store) {
  flags.Group(kReportingFlags);
  flags.Text("json", report.files.json, "FILE", "Write the set-up and the results as JSON");
  flags.Text("csv", report.files.csv, "FILE", "Write the results as CSV, a line for each");
  flags.Text("html", report.files.html, "FILE", "Write one self-contained page, with charts");
  flags.Text("charts_dir", report.files.charts_dir, "DIR", "Write each chart as an SVG file");
  flags.Bool("histogram", report.histogram, "Print each step's latencies");
  flags.Real("sample_seconds", report.sample_seconds, {0, kMostSeconds},
             "The period of the reports' time series; 0 keeps none");
  flags.Bool("statistics", store.statistics, "Collect RocksDB's counters, and print them last");
  flags.Integer("stats_interval_seconds", report.stats_interval_seconds, kSeconds,
                "Print each thread's rate this often");
  flags.Integer("stats_per_interval", report.stats_per_interval, {},
                "Above 0, print RocksDB's statistics with those rates");
  flags.Integer("report_interval_seconds", report.report_interval_seconds, kSeconds,
                "Add a line to --report_file this often");
  flags.Text("report_file", report.report_file, "FILE", "A CSV file, which each step replaces");
}

void AddPricingFlags(FlagSet& flags, Pricing& pricing) {
  constexpr Range<double> kAmount = {0, 1e12};
  flags.Real(
      "p99_limit_ms", pricing.p99_limit_ms, kAmount,
      "Price a comparison's sides, and name the cheapest whose 99th percentile is within this");
  flags.Size("priced_data_size", pricing.data_bytes, {},
             "Price capacities in proportion, for this much data; 0 prices them as they are run");
  flags.Real("price_disk", pricing.prices.disk_per_gib, kAmount, "Of a GiB, in any currency");
  flags.Real("price_flash", pricing.prices.flash_per_gib, kAmount, "Of a GiB");
  flags.Real("price_dram", pricing.prices.dram_per_gib, kAmount, "Of a GiB");
  flags.Real("price_spindle", pricing.price_of_spindle, kAmount, "Of a disk, beside its bytes");
  flags.Real("watts_spindle", pricing.watts_of_spindle, kAmount, "For each disk");
  flags.Real("watts_flash", pricing.watts_of_flash_device, kAmount, "For each flash device");
  flags.Real("watts_dram", pricing.watts_of_dram_gib, kAmount, "For each GiB of DRAM");
}

// Of a flag that belongs to no family.
FlagReach CommonReach(const Flag& flag) {
  constexpr auto kOfRequests =
      std::to_array<std::string_view>({"threads", "duration", "reads", "think_ms", "rate"});
  constexpr auto kOfCaches = std::to_array<std::string_view>(
      {"benchmarks", "warmup_reads", "warmup_writes", "warmup_once", "cache_size",
       "cache_numshardbits", "cache_index_and_filter_blocks", "open_files", "use_direct_reads"});
  if (std::ranges::count(kOfRequests, flag.name) > 0) return FlagReach::kRequests;
  const bool leaves_data = flag.group == kComparingFlags || flag.group == kFlashFlags ||
                           flag.group == kDeviceFlags || flag.group == kReportingFlags ||
                           std::ranges::count(kOfCaches, flag.name) > 0;
  return leaves_data ? FlagReach::kCaches : FlagReach::kData;
}

}  // namespace

FlagTable::FlagTable()
    : flags("warmstone_bench", "[FLAG...]", std::string(kIntroduction)), families(NewFamilies()) {
  const auto describe_new_flags = [this](const Family* family) {
    for (const Flag& flag : flags.flags().subspan(traits.size())) {
      traits.push_back({flag.name, flag.group,
                        family == nullptr ? CommonReach(flag) : family->ReachOf(flag.name),
                        std::holds_alternative<double>(flag.get())});
    }
  };
  AddRunFlags(flags, command, raw);
  AddComparingFlags(flags, command, raw);
  AddDeviceFlags(flags, raw);
  describe_new_flags(nullptr);
  for (const std::shared_ptr<Family>& family : families) {
    family->AddFlags(flags);
    describe_new_flags(family.get());
  }
  AddStoreFlags(flags, command.store);
  AddReportFlags(flags, command.report, command.store);
  AddPricingFlags(flags, command.report.pricing);
  describe_new_flags(nullptr);
}

std::vector<Step> FlagTable::AllSteps() const {
  std::vector<Step> steps;
  for (const std::shared_ptr<Family>& family : families) {
    for (Step& step : family->Steps()) steps.push_back(std::move(step));
  }
  return steps;
}

std::string FlagTable::Help() const {
  std::string text = flags.Help() + "\n Steps:\n";
  for (const Step& step : AllSteps()) text += fmt::format("      {:<24}{}\n", step.name, step.help);
  return text;
}

}  // namespace warmstone
