#include "tools/store_command.h"

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/allocator.h"
#include "cli/console.h"
#include "db/store/backup/frozen_store.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/metadata/table_settings.h"
#include "db/store/placement/links.h"
#include "tools/progress.h"
#include "tools/service_options.h"
#include "tools/writer_flash.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

Status CheckOperandCount(const CommandHelp& help, const std::vector<std::string>& operands) {
  const std::vector<std::string_view> wanted = Split(help.operands, ' ');
  const std::string usage =
      "; the usage is: warmstone " + std::string(help.name) + " " + std::string(help.operands);
  if (operands.size() < wanted.size() && !wanted[operands.size()].starts_with('[')) {
    return InvalidArgument(std::string(wanted[operands.size()]) + " is missing" + usage);
  }
  if (operands.size() > wanted.size() && wanted.back().find("...") == std::string_view::npos) {
    return InvalidArgument(Quote(operands[wanted.size()]) + " is one operand too many" + usage);
  }
  return {};
}

// A file that is open can be read even after a stock RocksDB has deleted it.
void AllowManyOpenFiles() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool HoldsStore(const std::string& directory) {
  std::error_code unknown;
  return std::filesystem::exists(directory + "/CURRENT", unknown);
}

// A follower starts again if the writer retires a log while it replays one, so that a very busy
// writer can keep it out. No command catches up, so each follows the files as they are now.
StoreEnvironment AtThisMoment(const std::string& directory, const Options& options) {
  if (!HoldsStore(directory) || options.rocksdb_options.find("wal_dir") != std::string::npos) {
    return {};
  }
  const Directory home(*rocksdb::FileSystem::Default(), directory);
  Result<FrozenFiles> files = FreezeFiles(home, home);
  if (!files.ok()) return {};  // Opening says best what is wrong.
  return {.file_system = NewFrozenFileSystem(home, *std::move(files))};
}

}  // namespace

void StoreCommand::AddFlags(FlagSet& flags) {
  flags_ = &flags;
  AddOwnFlags(flags);
  flags.Group("Store");
  options_.create_if_missing = role_ == Role::kCreator;
  if (role_ == Role::kCreator) {
    flags.Bool("create_if_missing", options_.create_if_missing, "Make the store if there is none");
  }
  flags.Text("rocksdb_options", options_.rocksdb_options, "NAME=VALUE;...",
             "Further RocksDB options, such as wal_dir");
  flags.Size("memory", options_.memory_bytes, {0, 1024 * kTiB},
             "All the DRAM of the store; 0 for the usual budgets");
  if (role_ == Role::kReader) return;
  flags.Group("Flash (by default what the store has on record; --flash_path= for none)");
  flash_flags_.AddTo(flags);
}

// A reader ignores the flash flags, so that one flag file serves every command.
void StoreCommand::AddHiddenFlags(FlagSet& flags) {
  const auto is_about_flash = [](const Flag& flag) { return flag.name.starts_with("flash_"); };
  if (std::ranges::none_of(flags.flags(), is_about_flash)) flash_flags_.AddTo(flags);
}

Status StoreCommand::Prepare(const std::vector<std::string>& operands) {
  WARMSTONE_RETURN_IF_ERROR(CheckOperandCount(Help(), operands));
  directory_ = operands.front();
  if (directory_.empty())
    return InvalidArgument(std::string(Split(Help().operands, ' ')[0]) + " is empty");
  store_path_ = CanonicalPath(directory_);
  options_.read_only = role_ == Role::kReader;
  WARMSTONE_ASSIGN_OR_RETURN(
      const WriterFlash flash,
      ChooseWriterFlash(store_path_, flash_flags_, !options_.read_only && !given("flash_path")));
  if (!options_.read_only) options_.flash = flash.options;
  flash_is_recorded_ = flash.recorded;
  options_.log = ConsoleLog();
  KeepAllocatorWithin(options_.memory_bytes);
  options_.record_workload = false;  // What the service saved of its own must stay.
  WARMSTONE_RETURN_IF_ERROR(MakeRocksDbSetup(options_, {}).status());
  return TakeOperands(std::span(operands).subspan(1));
}

int StoreCommand::Run() {
  exit_status_after_failure_ = kExitFailed;
  const Status status = Execute();
  if (status.ok()) return kExitDone;
  // Lost output is reported as the program ends.
  if (status.message() != OutputStatus().message()) {
    PrintDiagnostic("error", Interrupted() ? "interrupted" : status.message());
  }
  return exit_status_after_failure_;
}

Result<Store> StoreCommand::Open() {
  AllowManyOpenFiles();
  const Progress progress("opening the store");
  if (options_.read_only)
    return OpenStore(store_path_, options_, AtThisMoment(store_path_, options_));

  const bool is_new = !HoldsStore(store_path_);
  const Directory home(*rocksdb::FileSystem::Default(), store_path_);
  WARMSTONE_ASSIGN_OR_RETURN(StoreEnvironment environment, WithServiceOptions(home, options_));
  environment.replace_flash_record = false;
  environment.flash.existing_only = flash_is_recorded_;
  if (!is_new && options_.rocksdb_options.empty()) {
    options_record_ = ReadOptionsRecord(home).value_or("");
  }
  Result<Store> store = OpenStore(store_path_, options_, environment);
  if (store.ok()) KeepOptionsRecord(*store);
  if (store.status().code() == StatusCode::kBusy) {
    return Status(StatusCode::kBusy, "'" + std::string(Help().name) +
                                         "' needs the store closed, so stop the program that has "
                                         "it open: " +
                                         store.status().message());
  }
  if (store.ok() && is_new) PrintDiagnostic("note", "made a new store in " + Quote(directory_));
  return store;
}

Status StoreCommand::Close(Store& store) {
  // Making or dropping a table has written it again. An interrupt may have closed the store.
  if (!Interrupted()) KeepOptionsRecord(store);
  return store.Close();
}

void StoreCommand::KeepOptionsRecord(Store& store) const {
  if (options_record_.empty()) return;
  const Status kept = RestoreOptionsRecord(store, options_record_);
  if (!kept.ok()) PrintDiagnostic("warning", "the OPTIONS file has changed: " + kept.message());
}

void StoreCommand::ForgetFormatOf(const Table& table) {
  options_record_ = WithoutFormat(options_record_, std::string(table.name()), table.format());
}

Status StoreCommand::WithStore(const std::function<Status(Store&)>& work) {
  WARMSTONE_ASSIGN_OR_RETURN(Store store, Open());
  const Status done = work(store);
  const Status closed = Close(store);
  return done.ok() ? closed : done;
}

Status StoreCommand::WithTable(std::string_view name,
                               const std::function<Status(Store&, const Table&)>& work) {
  if (role_ != Role::kReader) WARMSTONE_RETURN_IF_ERROR(CheckTableExists(name));
  return WithStore([&](Store& store) {
    const Result<Table> table = FindTable(store, name);
    return table.ok() ? work(store, *table) : table.status();
  });
}

Result<Table> StoreCommand::FindTable(const Store& store, std::string_view name) {
  Result<Table> table = store.OpenTable(name);
  if (table.not_found()) return NoSuchTable(name, store.TableNames());
  return table;
}

Status StoreCommand::CheckTableExists(std::string_view name) {
  std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
  if (name == names.front()) return {};
  const bool known = HoldsStore(store_path_)
                         ? rocksdb::DB::ListColumnFamilies({}, store_path_, &names).ok()
                         : options_.create_if_missing;
  // Otherwise Open() has more to say.
  return !known || std::ranges::count(names, name) > 0 ? Status() : NoSuchTable(name, names);
}

Status StoreCommand::CheckNotStoreFile(const std::string& path) const {
  // A placed file is a link that leads out of the directory, and a link outside may lead in.
  for (const std::string& spelling :
       {path.starts_with('/') ? path : "./" + path, CanonicalPath(path)}) {
    const std::string name = LeafOf(spelling);
    const bool reserved = IsDatabaseFile(name) || name == "LOCK" || name == "IDENTITY" ||
                          name.starts_with(kTableSettingsFile);
    if (reserved && CanonicalPath(ParentOf(spelling)) == store_path_) {
      return InvalidArgument(Quote(path) + " is the name of one of the store's own files");
    }
  }
  return {};
}

Status StoreCommand::ExitWith(int exit_status, Status reason) {
  exit_status_after_failure_ = exit_status;
  return reason;
}

Status StoreCommand::NoSuchTable(std::string_view name, const std::vector<std::string>& names) {
  const std::vector<std::string_view> views(names.begin(), names.end());
  return ExitWith(kExitWrongUsage, UnknownWord("table", name, views));
}

}  // namespace warmstone
