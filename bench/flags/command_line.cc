#include "bench/flags/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <limits>
#include <string_view>

#include "bench/trace/id_trace.h"
#include "cli/console.h"
#include "cli/flash_flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kProgram = "warmstone_bench";

constexpr std::string_view kIntroduction =
    R"(Measures a Warmstone store, on your own devices or on emulated ones. It takes db_bench's flags and
prints its result lines. Unless --use_existing_db or --compare is given, it first WIPES the database
in --db. Sizes may have units, such as 64M or 1.5G.

What would flash buy on an emulated array of twelve disks?
  warmstone_bench --compare=hdd:12,hdd:12+flash,ssd --flash_device=ssd --flash_size=32M \
      --benchmarks=fillseq,compact,readrandom --key_dist=zipf --threads=16 --reads=2000 \
      --fast_load --warmup_reads=200000

On your own disk and flash:
  warmstone_bench --db=/mnt/disk/db --flash_path=/mnt/nvme/cache --flash_size=1G \
      --benchmarks=fillseq,compact,readrandom,stats --key_dist=zipf --use_direct_reads
)";

constexpr std::string_view kDefaultSteps =
    "fillseq,fillrandom,overwrite,readrandom,seekrandom,seekrandomwhilewriting,readseq,compact,"
    "multireadrandom,readwhilewriting,readrandomwriterandom,updaterandom";

constexpr int64_t kMostThreads = 4096;
constexpr int64_t kMostBatchKeys = 1 << 24;
constexpr int64_t kMostShardBits = 19;
constexpr int64_t kMostInt = std::numeric_limits<int>::max();
constexpr Range<int64_t> kAnyInteger = {.least = std::numeric_limits<int64_t>::min()};
constexpr Range<int64_t> kPositive = {.least = 1};
constexpr Range<int64_t> kSeconds = {.most = kMostInt};
constexpr Range<double> kFraction = {0, 1};

// In the order of KeyDistribution.
std::vector<std::string_view> KeyDistributionNames() {
  return {"uniform", "zipf", "latest", "hotspot"};
}

// Flags that have to be read further before they are part of a Command.
struct RawFlags {
  std::string benchmarks;
  std::string key_dist = "uniform";
  int64_t hot_set = 0;
  std::string data_device = "real";
  std::string flash_device = "real";
  std::string wal_device;
  std::string temp_device = "real";
  std::string compare;
  FlashFlags flash;
};

void AddRunFlags(FlagSet& flags, Command& command, RawFlags& raw) {
  KvFlags& workload = command.workload;
  flags.Group("Run");
  flags.Text("benchmarks", raw.benchmarks, "STEP,...",
             "The steps to run, in order; see the list below (default: most of them)");
  flags.Text("db", command.store.db, "DIR", "The database (default: in the temporary directory)");
  flags.Text("wal_dir", command.store.wal_dir, "DIR", "The write-ahead log (default: in --db)");
  flags.Bool("use_existing_db", command.store.use_existing_db,
             "Keep the database, and skip the fill steps");
  flags.Integer("num", workload.num, kPositive, "Keys in the key space");
  flags.Integer("reads", workload.reads, kAnyInteger, "Reads by each thread; -1 means --num");
  flags.Integer("writes", workload.writes, kAnyInteger, "Writes by each thread; -1 means --num");
  flags.Integer("duration", workload.duration, kSeconds,
                "Seconds for each random step, in place of its count");
  flags.Integer("threads", workload.threads, {1, kMostThreads}, "Concurrent clients");
  flags.Integer("seed", workload.seed, kAnyInteger, "Seed of the requests; 0 takes the clock");
  flags.Integer("warmup_reads", command.warmup_reads, {},
                "Unmeasured operations before each read step, by all threads together, with the "
                "emulated delays off");
  flags.Bool("fast_load", command.fast_load,
             "Treat fill steps, and a flush or compact after one, as loading: one thread, with "
             "the emulated delays off");
  flags.Text("compare", raw.compare, "CONFIG,...",
             "Run the steps on scratch data under each configuration, such as hdd,hdd+flash,ssd, "
             "and end with one table");
}

void AddDeviceFlags(FlagSet& flags, RawFlags& raw) {
  flags.Group("Flash");
  raw.flash.AddTo(flags);
  flags.Group("Device");
  flags.Text("data_device", raw.data_device, "DEVICE",
             "real, or an emulated hdd, ssd, nvme, cloud or raid_cache; hdd:12 stripes twelve; "
             "latency=90us,iops=400000,bandwidth=3G/s is a data sheet");
  flags.Text("flash_device", raw.flash_device, "DEVICE", "The same, for each flash path");
  flags.Text("wal_device", raw.wal_device, "DEVICE",
             "The same, for the write-ahead log (default: it shares the data device)");
  flags.Text("temp_device", raw.temp_device, "DEVICE",
             "The same, for spill files, which the key-value steps do not write");
}

void AddWorkloadFlags(FlagSet& flags, KvFlags& workload, RawFlags& raw) {
  KeyChoice& keys = workload.key_choice;
  flags.Group("Workload");
  flags.Size("key_size", workload.key_size, {1, kMaxKeyBytes}, "Bytes in a key");
  flags.Size("value_size", workload.value_size, {0, kMaxValueBytes}, "Bytes in a value");
  flags.Real("compression_ratio", workload.compression_ratio, kFraction,
             "The share of a value that is left after compression");
  flags.Integer("batch_size", workload.batch_size, {1, kMostBatchKeys},
                "Keys in each write batch or multi-get");
  flags.Integer("readwritepercent", workload.readwritepercent, {0, 100},
                "Reads among readrandomwriterandom's operations");
  flags.Integer("seek_nexts", workload.seek_nexts, {}, "Rows read after each seek");
  flags.Size("benchmark_write_rate_limit", workload.benchmark_write_rate_limit, {},
             "Bytes written a second, by all threads together; 0 is unlimited");
  flags.Choice("key_dist", raw.key_dist, KeyDistributionNames(), "Which keys are asked for");
  flags.Real("zipf_theta", keys.zipf_theta, {}, "Skew of zipf and latest; 0 is uniform");
  flags.Real("hotspot_data_fraction", keys.hotspot_data_fraction, kFraction,
             "The share of the keys that is hot");
  flags.Real("hotspot_op_fraction", keys.hotspot_op_fraction, kFraction,
             "The share of the operations that goes to them");
  flags.Integer("hot_set", raw.hot_set, {}, "Picks which keys are hot; --seed does not");
  flags.Text("trace", workload.trace, "FILE",
             "For replay: one key index a line, plain or zstd; - is the standard input");
  flags.Integer("trace_limit", workload.trace_limit, {}, "Use only this many ids; 0 is all");
  flags.Bool("trace_scatter", workload.trace_scatter,
             "Shuffle the ids below --num, so that near ids are not near keys");
}

void AddStoreFlags(FlagSet& flags, StoreFlags& store, KvFlags& workload) {
  flags.Group("Writing");
  flags.Bool("sync", workload.sync, "Make every write durable");
  flags.Bool("disable_wal", workload.disable_wal, "Write no log");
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
}

void AddReportFlags(FlagSet& flags, ReportFlags& report, StoreFlags& store) {
  flags.Group("Reporting");
  flags.Text("json", report.json, "FILE", "Write the set-up and the results as JSON");
  flags.Bool("histogram", report.histogram, "Print each step's latencies");
  flags.Bool("statistics", store.statistics, "Collect RocksDB's counters, and print them last");
  flags.Integer("stats_interval_seconds", report.stats_interval_seconds, kSeconds,
                "Print each thread's rate this often");
  flags.Integer("stats_per_interval", report.stats_per_interval, {},
                "Above 0, print RocksDB's statistics with those rates");
  flags.Integer("report_interval_seconds", report.report_interval_seconds, kSeconds,
                "Add a line to --report_file this often");
  flags.Text("report_file", report.report_file, "FILE", "A CSV file, which each step replaces");
}

std::string StepsHelp() {
  constexpr size_t kNameColumns = 30;
  std::string text = "\n Steps:\n";
  for (const Step& step : AllSteps()) {
    std::string line = "      " + std::string(step.name);
    line.resize(kNameColumns, ' ');
    text.append(line).append(step.help).append("\n");
  }
  return text;
}

Status About(std::string_view flag, const Status& problem) {
  return InvalidArgument("--" + std::string(flag) + ": " + problem.message());
}

Status ParseDevice(std::string_view flag, const std::string& text, DeviceProfile& device) {
  Result<DeviceProfile> parsed = DeviceProfile::Parse(text);
  if (!parsed.ok()) return About(flag, parsed.status());
  device = *std::move(parsed);
  return {};
}

std::string DefaultDatabase(bool scratch) {
  std::error_code error;
  std::filesystem::path directory = std::filesystem::temp_directory_path(error);
  if (error) directory = "/tmp";
  return scratch ? directory : directory / ("warmstone_bench-" + std::to_string(geteuid()));
}

Status ResolveConfigurations(const FlagSet& flags, const RawFlags& raw, Command& command) {
  Configuration base;
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("data_device", raw.data_device, base.data));
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("flash_device", raw.flash_device, base.flash_device));
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("temp_device", raw.temp_device, base.temp));
  if (!raw.wal_device.empty()) {
    WARMSTONE_RETURN_IF_ERROR(ParseDevice("wal_device", raw.wal_device, base.wal.emplace()));
  }
  const bool flash_beside_data = command.compare && flags.given("flash_size");
  Result<FlashOptions> flash = raw.flash.Parse(flash_beside_data ? command.store.db : "");
  if (!flash.ok()) return flash.status();
  base.flash = *std::move(flash);
  base.name = DeriveName(base);
  if (!command.compare) {
    command.configurations = {base};
    return {};
  }

  // A side that quietly went on without its flash would make a false comparison.
  base.flash.required = true;
  if (base.data.emulated()) return InvalidArgument("--compare replaces --data_device; give one");
  Result<std::vector<Configuration>> configurations = ParseComparison(raw.compare, base);
  if (!configurations.ok()) return About("compare", configurations.status());
  command.configurations = *std::move(configurations);
  return {};
}

Status ResolveWorkload(const RawFlags& raw, Command& command) {
  KvFlags& workload = command.workload;
  const std::vector<std::string_view> names = KeyDistributionNames();
  workload.key_choice.distribution = static_cast<KeyDistribution>(
      std::find(names.begin(), names.end(), raw.key_dist) - names.begin());
  workload.key_choice.hot_set = static_cast<uint64_t>(raw.hot_set);
  if (workload.seed == 0) {
    workload.seed =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  }
  if (workload.sync && workload.disable_wal) {
    return InvalidArgument("--sync needs the log that --disable_wal switches off");
  }

  const size_t passes = command.CountReplays() * command.configurations.size();
  if (passes > 0 && workload.trace.empty()) return InvalidArgument("replay needs --trace=FILE");
  if (passes > 1 && CanBeReadOnlyOnce(workload.trace)) {
    return InvalidArgument("--trace: a pipe can be replayed only once; give a file");
  }
  return {};
}

Status Resolve(const FlagSet& flags, RawFlags& raw, Command& command) {
  if (!flags.given("benchmarks")) raw.benchmarks = kDefaultSteps;
  Result<std::vector<Step>> steps = ParseSteps(raw.benchmarks);
  if (!steps.ok()) return steps.status();
  command.steps = *std::move(steps);

  StoreFlags& store = command.store;
  command.compare = !raw.compare.empty();
  if (store.db.empty()) store.db = DefaultDatabase(command.compare && !store.use_existing_db);
  WARMSTONE_RETURN_IF_ERROR(ResolveConfigurations(flags, raw, command));
  if (command.compare || command.configurations[0].emulated()) {
    // Saying no is for file systems without direct I/O.
    if (!flags.given("use_direct_reads")) store.use_direct_reads = true;
    if (!flags.given("use_direct_io_for_flush_and_compaction")) {
      store.use_direct_io_for_flush_and_compaction = store.use_direct_reads;
    }
  }
  WARMSTONE_RETURN_IF_ERROR(CheckStoreFlags(store));
  return ResolveWorkload(raw, command);
}

}  // namespace

size_t Command::CountReplays() const {
  return std::count_if(steps.begin(), steps.end(),
                       [](const Step& step) { return step.name == "replay"; });
}

Result<Command> ParseCommandLine(std::span<const std::string> arguments) {
  Command command;
  RawFlags raw;
  FlagSet flags(std::string(kProgram), "[FLAG...]", std::string(kIntroduction));
  AddRunFlags(flags, command, raw);
  AddDeviceFlags(flags, raw);
  AddWorkloadFlags(flags, command.workload, raw);
  AddStoreFlags(flags, command.store, command.workload);
  AddReportFlags(flags, command.report, command.store);
  const std::string help = flags.Help() + StepsHelp();

  const Result<std::vector<std::string>> operands = flags.Parse(arguments);
  if (!operands.ok()) return operands.status();
  if (flags.help_wanted()) return Command{.text_to_print = help};
  if (flags.version_wanted()) return Command{.text_to_print = VersionLine(kProgram)};
  if (!operands->empty()) {
    return InvalidArgument("unexpected " + Quote(operands->front()) +
                           "; steps go in --benchmarks, and a switch is --NAME or --NAME=false");
  }
  WARMSTONE_RETURN_IF_ERROR(Resolve(flags, raw, command));
  for (const Flag& flag : flags.flags()) command.flag_values.emplace_back(flag.name, flag.get());
  return command;
}

}  // namespace warmstone
