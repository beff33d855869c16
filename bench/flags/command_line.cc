#include "bench/flags/command_line.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "bench/flags/flag_table.h"
#include "cache/volume/flash_path.h"
#include "cli/console.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kDefaultSteps =
    "fillseq,fillrandom,overwrite,readrandom,seekrandom,seekrandomwhilewriting,readseq,compact,"
    "multireadrandom,readwhilewriting,readrandomwriterandom,updaterandom";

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

Status ResolveFlash(const FlagSet& flags, const RawFlags& raw, const Command& command,
                    Configuration& base) {
  FlashSettings settings = raw.flash.settings();
  const auto path = std::ranges::find(settings, "path", &FlashSettings::value_type::first);
  if (path != settings.end()) base.flash_directory = Trim(Split(path->second, ',')[0]);
  const bool sized = flags.given("flash_size");
  if (command.scratch && sized && path == settings.end()) {
    settings.emplace_back("path", command.store.db);
  } else if (!raw.compare.empty() && !sized && path != settings.end()) {
    settings.erase(path);  // It is for a side that has its data there.
  }
  WARMSTONE_ASSIGN_OR_RETURN(base.flash, ParseFlashSettings(settings));
  // A side that quietly went on without its flash would make a false comparison.
  if (command.scratch) base.flash.required = true;
  if (raw.compare.empty() && base.flash_device.emulated() && !base.has_flash() &&
      raw.placed_tables.empty()) {
    return InvalidArgument(
        "--flash_device needs a flash cache: give --flash_path and --flash_size");
  }
  return {};
}

// As a mount point is, or a link to another device.
bool IsOffParentsFileSystem(const std::string& path) {
  const std::filesystem::path parent = std::filesystem::path(path).parent_path();
  struct stat own = {};
  struct stat parents = {};
  return stat(path.c_str(), &own) == 0 &&
         stat(parent.empty() ? "." : parent.c_str(), &parents) == 0 && own.st_dev != parents.st_dev;
}

// Unless `flag` gave a path, chooses one on the file system of `neighbour`. On scratch data it will
// get a new directory inside `neighbour`, unless that is a flash cache.
Status DefaultToBeside(std::string neighbour, const char* suffix, const char* flag,
                       const Command& command, std::string& path) {
  if (!path.empty()) return {};
  while (neighbour.size() > 1 && neighbour.back() == '/') neighbour.pop_back();
  std::error_code absent;
  const bool is_cache =
      std::filesystem::exists(neighbour + "/" + std::string(kFlashFileName), absent);
  const bool inside = command.scratch && !is_cache;
  path = inside ? neighbour : neighbour + suffix;
  if (inside || !IsOffParentsFileSystem(neighbour)) return {};
  return InvalidArgument(path + " would not be on the file system of " + neighbour + "; give " +
                         flag);
}

Status ResolveDirectories(const RawFlags& raw, const Command& command, Configuration& base) {
  DirectoryOnDevice placed = {raw.placed_dir, base.flash_device};
  DirectoryOnDevice backup = {raw.backup_dir};
  if (!raw.placed_device.empty())
    WARMSTONE_RETURN_IF_ERROR(ParseDevice("placed_device", raw.placed_device, placed.device));
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("backup_device", raw.backup_device, backup.device));
  const std::string& db = command.store.db;

  for (const std::string_view table : Split(raw.placed_tables, ',')) {
    if (!Trim(table).empty()) base.placed_tables.emplace_back(Trim(table));
  }
  if (!base.placed_tables.empty()) {
    const std::string& flash = base.flash_directory.empty() ? db : base.flash_directory;
    WARMSTONE_RETURN_IF_ERROR(
        DefaultToBeside(flash, "-placed", "--placed_dir", command, placed.path));
    base.placed = std::move(placed);
  }
  if (std::ranges::count(command.steps, StepRole::kCopy, &Step::role) > 0) {
    WARMSTONE_RETURN_IF_ERROR(
        DefaultToBeside(db, "-bench-backup", "--backup_dir", command, backup.path));
    base.backup = std::move(backup);
  }
  return {};
}

Status ResolveConfigurations(const FlagSet& flags, const RawFlags& raw, Command& command) {
  Configuration base;
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("data_device", raw.data_device, base.data));
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("flash_device", raw.flash_device, base.flash_device));
  WARMSTONE_RETURN_IF_ERROR(ParseDevice("temp_device", raw.temp_device, base.temp));
  if (!raw.wal_device.empty()) {
    WARMSTONE_RETURN_IF_ERROR(ParseDevice("wal_device", raw.wal_device, base.wal.emplace()));
  }
  WARMSTONE_RETURN_IF_ERROR(ResolveFlash(flags, raw, command, base));
  WARMSTONE_RETURN_IF_ERROR(ResolveDirectories(raw, command, base));
  base.name = DeriveName(base);
  if (raw.compare.empty()) {
    command.configurations = {base};
    return {};
  }

  if (base.data.emulated()) return InvalidArgument("--compare replaces --data_device; give one");
  Result<std::vector<Configuration>> configurations = ParseComparison(raw.compare, base);
  if (!configurations.ok()) return About("compare", configurations.status());
  command.configurations = *std::move(configurations);
  return {};
}

Status ResolveSteps(FlagTable& table) {
  Command& command = table.command;
  if (!table.flags.given("benchmarks")) table.raw.benchmarks = kDefaultSteps;
  WARMSTONE_ASSIGN_OR_RETURN(command.steps, ParseSteps(table.raw.benchmarks, table.AllSteps()));

  const StepUse use = command.Use();
  const auto is_used = [&use](const Step& step) { return use.Count(step.name) > 0; };
  for (const std::shared_ptr<Family>& family : table.families) {
    if (std::ranges::none_of(family->Steps(), is_used)) continue;
    WARMSTONE_RETURN_IF_ERROR(family->Resolve(use));
    command.families.push_back(family);
  }
  return {};
}

Status CheckPeer(const Configuration& side, const Command& command) {
  if (side.peer == Peer::kNone) return {};
  const auto refuse = [&side](std::string_view what) {
    return InvalidArgument(std::string(what) + " needs a Warmstone store, and " + side.name +
                           " is stock RocksDB");
  };
  for (const Step& step : command.steps) {
    if (!step.suits_peers) return refuse("the step " + std::string(step.name));
  }
  if (!side.placed_tables.empty()) return refuse("--placed_tables");
  if (command.report.stats_per_interval > 0) return refuse("--stats_per_interval");
  return CheckPeerFlash(side);
}

Status ResolveCommand(FlagTable& table) {
  const FlagSet& flags = table.flags;
  Command& command = table.command;
  if (command.run.think_ms > 0 && command.run.rate > 0) {
    return InvalidArgument("--rate decides when each request starts, so --think_ms cannot");
  }
  WARMSTONE_RETURN_IF_ERROR(ResolveSteps(table));

  StoreFlags& store = command.store;
  if (store.db.empty()) store.db = DefaultDatabase(command.scratch && !store.use_existing_db);
  WARMSTONE_RETURN_IF_ERROR(ResolveConfigurations(flags, table.raw, command));
  for (const Configuration& side : command.configurations) {
    WARMSTONE_RETURN_IF_ERROR(CheckPeer(side, command));
  }
  if (command.scratch || command.configurations[0].emulated()) {
    // Saying no is for file systems without direct I/O.
    if (!flags.given("use_direct_reads")) store.use_direct_reads = true;
    if (!flags.given("use_direct_io_for_flush_and_compaction")) {
      store.use_direct_io_for_flush_and_compaction = store.use_direct_reads;
    }
  }
  return CheckStoreFlags(store, command.scratch);
}

}  // namespace

Result<FlagTraits> TraitsOf(std::string_view name) {
  static const std::vector<FlagTraits> all = FlagTable().traits;
  const auto traits = std::ranges::find(all, name, &FlagTraits::name);
  if (traits != all.end()) return *traits;
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const FlagTraits& flag : all) names.push_back(flag.name);
  return UnknownWord("flag", name, names);
}

bool AsksForComparison(const GivenFlags& flags) {
  return std::ranges::any_of(flags, [](const auto& flag) {
    return TraitsOf(flag.first).value_or({}).group == kComparingFlags;
  });
}

Result<Arguments> ReadArguments(std::span<const std::string> words) {
  FlagTable table;
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> operands, table.flags.Parse(words));
  if (table.flags.help_wanted()) return Arguments{FlagTable().Help()};
  if (table.flags.version_wanted()) return Arguments{VersionLine("warmstone_bench")};
  if (!operands.empty()) {
    return InvalidArgument("unexpected " + Quote(operands.front()) +
                           "; steps go in --benchmarks, and a switch is --NAME or --NAME=false");
  }
  Arguments arguments = {.flags = table.flags.given()};
  std::erase_if(arguments.flags, [](const auto& flag) { return !TraitsOf(flag.first).ok(); });
  return arguments;
}

bool Command::Gives(std::string_view flag) const {
  const auto entry = std::ranges::find(given, flag, &GivenFlags::value_type::first);
  return entry != given.end() && !entry->second.empty();
}

size_t Command::CountLoadingSteps() const {
  if (!fast_load || steps.empty() || steps[0].role != StepRole::kFill) return 0;
  const auto is_loading = [](const Step& step) {
    return step.role == StepRole::kFill || step.role == StepRole::kMaintain;
  };
  return std::ranges::find_if_not(steps, is_loading) - steps.begin();
}

Result<Command> MakeCommand(const GivenFlags& flags, bool one_of_many) {
  FlagTable table;
  for (const auto& [name, value] : flags) WARMSTONE_RETURN_IF_ERROR(table.flags.Set(name, value));
  Command& command = table.command;
  command.given = table.flags.given();
  command.scratch = one_of_many || AsksForComparison(flags);
  WARMSTONE_RETURN_IF_ERROR(ResolveCommand(table));
  for (const Flag& flag : table.flags.flags()) {
    command.flag_values.emplace_back(flag.name, flag.get());
  }
  return std::move(command);
}

}  // namespace warmstone
