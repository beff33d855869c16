// The commands that look after a store: warm, size, compact, check, backup and restore.

#include <fmt/format.h>

#include <atomic>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/console.h"
#include "db/store/core/store_environment.h"
#include "tools/commands.h"
#include "tools/json_output.h"
#include "tools/progress.h"
#include "tools/row_flags.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

// Of the table files and logs in a store's directory, and of those that it links to. It leaves out
// those that it shares with the directory `but_not_in`.
uint64_t DataBytesIn(const std::string& directory, const std::filesystem::path& but_not_in = {}) {
  uint64_t total = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path ending = entry->path().extension();
    if (ending != ".sst" && ending != ".blob" && ending != ".log") continue;
    std::error_code gone;
    if (!but_not_in.empty() &&
        std::filesystem::equivalent(*entry, but_not_in / entry->path().filename(), gone)) {
      continue;
    }
    const uint64_t bytes = entry->file_size(gone);
    if (!gone) total += bytes;
  }
  return total;
}

// Shows what the library reports, and cancels the work after an interrupt.
class ByteProgress {
 public:
  explicit ByteProgress(std::string activity)
      : progress_(
            std::move(activity),
            [this] { return FormatSize(done_bytes_) + " of " + FormatSize(total_bytes_); }, [] {}) {
  }

  ProgressFunction Function() {
    return [this](uint64_t done_bytes, uint64_t total_bytes) {
      done_bytes_ = done_bytes;
      total_bytes_ = total_bytes;
      return !Interrupted();
    };
  }

 private:
  std::atomic<uint64_t> done_bytes_ = 0;
  std::atomic<uint64_t> total_bytes_ = 0;
  Progress progress_;
};

class UpkeepCommand : public StoreCommand {
 public:
  using StoreCommand::StoreCommand;

 protected:
  void AddOwnFlags(FlagSet& flags) override {
    flags.Bool("json", json_, "Print the outcome as JSON");
  }

  void Report(const Json& facts, const std::string& text) const {
    json_ ? PrintJson(facts) : PrintOut(text);
  }

 private:
  bool json_ = false;
};

// One that can be given a table, and a range of it.
class RangeCommand : public UpkeepCommand {
 public:
  using UpkeepCommand::UpkeepCommand;

 protected:
  void AddOwnFlags(FlagSet& flags) override {
    rows_.AddTo(flags);
    rows_.AddRangeTo(flags);
    UpkeepCommand::AddOwnFlags(flags);
  }

  Status TakeOperands(std::span<const std::string> /*operands*/) override {
    const Result<CursorOptions> range = rows_.Range();
    if (range.ok()) range_ = {range->lower_bound, range->upper_bound};
    return range.status();
  }

  RowFlags rows_;
  KeyRange range_;
};

class WarmCommand final : public RangeCommand {
 public:
  WarmCommand() : RangeCommand(Role::kWriter) {}

  CommandHelp Help() const override {
    return {
        "warm", "DB", "Copy a table, or a range of it, to flash ahead of use",
        "It uses the flash that the store has on record, unless --flash_path names another, and\n"
        "needs the store closed. It keeps to the write budget, and stops at four fifths of the\n"
        "flash.",
        "warmstone warm /data/store --table=orders"};
  }

 private:
  Status TakeOperands(std::span<const std::string> operands) override {
    if (flash().devices.empty())
      return InvalidArgument(
          "the store has no flash on record; give --flash_path and --flash_size");
    if (flash().mode == FlashMode::kVictim) {
      return InvalidArgument("flash cannot be warmed with --flash_mode=victim");
    }
    flash().required = true;
    return RangeCommand::TakeOperands(operands);
  }

  Status Execute() override {
    WarmResult result;
    WARMSTONE_RETURN_IF_ERROR(WithTable(rows_.table(), [&](Store& /*store*/, const Table& table) {
      ByteProgress progress("warming");
      const Result<WarmResult> warmed =
          table.Warm({range_.lower_bound, range_.upper_bound, progress.Function()});
      if (warmed.ok()) result = *warmed;
      return warmed.status();
    }));
    Report({{"table", rows_.table()},
            {"total_bytes", result.total_bytes},
            {"warmed_bytes", result.warmed_bytes},
            {"complete", result.complete()}},
           fmt::format("{} of {} is on flash{}.\n", FormatSize(result.warmed_bytes),
                       FormatSize(result.total_bytes),
                       result.complete() || result.cancelled ? "" : ", which takes no more"));
    return result.cancelled ? Status(StatusCode::kClosed, "interrupted") : Status();
  }
};

class SizeCommand final : public RangeCommand {
 public:
  SizeCommand() : RangeCommand(Role::kReader) {}

  CommandHelp Help() const override {
    return {"size", "DB", "Estimate the space that a table, or a range of it, takes",
            "It reads no rows, and works beside a running store. Deleted rows count until a\n"
            "compaction has dropped them.",
            "warmstone size /data/store --table=mail --prefix=ann/"};
  }

 private:
  Status Execute() override {
    return WithTable(rows_.table(), [this](Store& /*store*/, const Table& table) -> Status {
      WARMSTONE_ASSIGN_OR_RETURN(const uint64_t bytes, table.EstimateBytes(range_));
      Report({{"table", rows_.table()}, {"bytes", bytes}}, FormatSize(bytes) + "\n");
      return {};
    });
  }
};

class CompactCommand final : public RangeCommand {
 public:
  CompactCommand() : RangeCommand(Role::kWriter) {}

  CommandHelp Help() const override {
    return {"compact", "DB", "Rewrite every table, one, or a range of one, into one sorted run",
            "This frees the space of deleted rows. Without --table or a range it takes every\n"
            "table. The store must be closed.",
            "warmstone compact /data/store --table=mail --prefix=ann/"};
  }

 private:
  Status Execute() override {
    const uint64_t before = DataBytesIn(directory());
    const bool everything = !given("table") && !range_.lower_bound && !range_.upper_bound;
    WARMSTONE_RETURN_IF_ERROR(WithTable(rows_.table(), [&](Store& store, const Table& table) {
      const Progress progress(
          "compacting",
          [&store] { return FormatSize(store.GetStatistics().disk.bytes_written) + " written"; },
          [&store] { AbandonCompactions(store); });
      return everything ? store.Compact() : table.Compact(range_);
    }));
    const uint64_t after = DataBytesIn(directory());
    Report({{"bytes_before", before}, {"bytes_after", after}},
           fmt::format("Compacted {} into {}.\n", FormatSize(before), FormatSize(after)));
    return {};
  }
};

class CheckCommand final : public UpkeepCommand {
 public:
  CheckCommand() : UpkeepCommand(Role::kReader) {}

  CommandHelp Help() const override {
    return {"check", "DB", "Verify every table file, the logs and the MANIFEST",
            "It reads the disk and no copy on flash, names each damaged or missing file, and then\n"
            "fails. It works beside a running store, and on one that won't open. Of a backup it\n"
            "verifies every file, as a restore would.",
            "warmstone check /data/store"};
  }

 private:
  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(
        const CheckResult result,
        Store::CheckDirectory(directory(), ByteProgress("checking").Function()));
    Json damaged = Json::array();
    std::string text;
    for (const DamagedFile& file : result.damaged) {
      damaged.push_back(
          {{"table", file.table}, {"path", file.path}, {"problem", file.problem.ToString()}});
      text += fmt::format("{}{}: {}\n", EscapeForTerminal(file.path),
                          file.table.empty() ? "" : ", of table " + Quote(file.table),
                          EscapeForTerminal(file.problem.ToString()));
    }
    text += fmt::format("Checked {} ({}): {} damaged.\n", Counted(result.files, "file"),
                        FormatSize(result.bytes), damaged.size());
    Report({{"sound", result.sound()},
            {"files", result.files},
            {"bytes", result.bytes},
            {"damaged", damaged}},
           text);
    if (result.sound()) return {};
    if (result.damaged.empty()) return {StatusCode::kClosed, "interrupted"};
    return {StatusCode::kCorruption,
            "the store is damaged, first in " + Quote(result.damaged.front().path) +
                "; if all its devices are there, restore a backup or run 'warmstone repair'"};
  }
};

// One that copies its first operand to its second.
class CopyCommand : public UpkeepCommand {
 public:
  CopyCommand() : UpkeepCommand(Role::kReader) {}

 protected:
  Status TakeOperands(std::span<const std::string> operands) override {
    target_ = operands[0];
    return target_.empty() ? InvalidArgument("the new directory's name is empty") : Status();
  }

  std::string target_;
};

class BackupCommand final : public CopyCommand {
  CommandHelp Help() const override {
    return {"backup", "DB BACKUP", "Copy one moment of the store into a new directory",
            "The copy has all tables, placed ones too, and is checked as it is made. It works\n"
            "beside a running store, and then has every logged write that ended before it began.",
            "warmstone backup /data/store /backups/tuesday --since=/backups/monday"};
  }

  void AddOwnFlags(FlagSet& flags) override {
    flags.Text(
        "since", backup_.since, "EARLIER",
        "Share unchanged files with this backup, by hard links. Either can be deleted later");
    flags.Size("bytes_per_second", backup_.bytes_per_second, {},
               "The most to read of the store in a second; 0 for no limit");
    CopyCommand::AddOwnFlags(flags);
  }

  Status Execute() override {
    WARMSTONE_RETURN_IF_ERROR(WithStore([this](Store& store) {
      ByteProgress progress("backing up");
      backup_.progress = progress.Function();
      return store.Backup(target_, backup_);
    }));
    const uint64_t bytes = DataBytesIn(target_);
    const uint64_t copied_bytes = DataBytesIn(target_, backup_.since);
    const std::string sharing =
        backup_.since.empty() ? ""
                              : fmt::format(", of which {} is shared with {}",
                                            FormatSize(bytes - copied_bytes), Quote(backup_.since));
    Report({{"directory", target_}, {"bytes", bytes}, {"copied_bytes", copied_bytes}},
           fmt::format("Backed up {} to {}{}.\n", FormatSize(bytes), Quote(target_), sharing));
    return {};
  }

  BackupOptions backup_;
};

class RestoreCommand final : public CopyCommand {
  CommandHelp Help() const override {
    return {
        "restore", "BACKUP DB", "Make a new store from a backup",
        "DB must be missing or empty: nothing is overwritten. Each file is checked against the\n"
        "checksum that was taken with the backup.",
        "warmstone restore /backups/monday /data/restored"};
  }

  void AddOwnFlags(FlagSet& flags) override {
    flags.Bool("keep_placement", restoring_.keep_placement,
               "Put placed tables and the log in their old directories; --nokeep_placement puts "
               "all in DB");
    CopyCommand::AddOwnFlags(flags);
  }

  Status Execute() override {
    {
      const Progress progress("restoring",
                              [this] { return FormatSize(DataBytesIn(target_)) + " copied"; });
      WARMSTONE_RETURN_IF_ERROR(Store::Restore(directory(), target_, restoring_));
    }
    const uint64_t bytes = DataBytesIn(target_);
    Report({{"directory", target_}, {"bytes", bytes}},
           fmt::format("Restored {} to {}.\n", FormatSize(bytes), Quote(target_)));
    return {};
  }

  RestoreOptions restoring_;
};

}  // namespace

std::unique_ptr<Command> NewWarmCommand() { return std::make_unique<WarmCommand>(); }
std::unique_ptr<Command> NewSizeCommand() { return std::make_unique<SizeCommand>(); }
std::unique_ptr<Command> NewCompactCommand() { return std::make_unique<CompactCommand>(); }
std::unique_ptr<Command> NewCheckCommand() { return std::make_unique<CheckCommand>(); }
std::unique_ptr<Command> NewBackupCommand() { return std::make_unique<BackupCommand>(); }
std::unique_ptr<Command> NewRestoreCommand() { return std::make_unique<RestoreCommand>(); }

}  // namespace warmstone
