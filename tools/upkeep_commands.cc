// The commands that look after a store: warm, size, compact, erase and check.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "db/store/core/store_environment.h"
#include "tools/commands.h"
#include "tools/row_flags.h"
#include "tools/upkeep_command.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

std::string BytesWritten(const Store& store) {
  return FormatSize(store.GetStatistics().disk.bytes_written) + " written";
}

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

  bool has_range() const { return range_.lower_bound || range_.upper_bound; }
  std::string Selection() const {
    return (has_range() ? "that range of table " : "table ") + Quote(rows_.table());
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
      Report({{"table", rows_.table()}, {"bytes", bytes}},
             fmt::format("{} in {}.\n", FormatSize(bytes), Selection()));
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
    const bool everything = !given("table") && !has_range();
    uint64_t before = 0;
    uint64_t after = 0;
    const auto compact = [&](Store& store, const Table& table) -> Status {
      const auto measure = [&]() -> Result<uint64_t> {
        return everything ? store.GetStatistics().database.file_bytes : table.EstimateBytes(range_);
      };
      const Progress progress(
          "compacting", [&store] { return BytesWritten(store); },
          [&store] { AbandonCompactions(store); });
      WARMSTONE_ASSIGN_OR_RETURN(before, measure());
      WARMSTONE_RETURN_IF_ERROR(everything ? store.Compact() : table.Compact(range_));
      WARMSTONE_ASSIGN_OR_RETURN(after, measure());
      return {};
    };
    WARMSTONE_RETURN_IF_ERROR(WithTable(rows_.table(), compact));
    Report({{"bytes_before", before}, {"bytes_after", after}},
           fmt::format("Compacted {} into {}{}.\n", FormatSize(before), FormatSize(after),
                       everything ? "" : ", in " + Selection()));
    return {};
  }
};

class EraseCommand final : public RangeCommand {
 public:
  EraseCommand() : RangeCommand(Role::kWriter) {}

  CommandHelp Help() const override {
    return {"erase", "DB", "Delete a range so that no copy remains in the store or on its flash",
            "A range is --prefix, or both --from and --to. It rewrites the files that held the\n"
            "range, and flash loses its cached rows. Backups keep their copies. The store must be\n"
            "closed.",
            "warmstone erase /data/store --table=mail --prefix=ann/"};
  }

 private:
  Status TakeOperands(std::span<const std::string> operands) override {
    WARMSTONE_RETURN_IF_ERROR(RangeCommand::TakeOperands(operands));
    // A script's unset variable must not empty the table.
    if (range_.lower_bound && range_.upper_bound) return {};
    return InvalidArgument("give a range with two ends: --prefix, or --from and --to");
  }

  Status Execute() override {
    EraseResult result;
    WARMSTONE_RETURN_IF_ERROR(
        WithTable(rows_.table(), [&](Store& store, const Table& table) -> Status {
          const Progress progress(
              "erasing", [&store] { return BytesWritten(store); },
              [&store] { AbandonCompactions(store); });
          WARMSTONE_ASSIGN_OR_RETURN(result, table.Erase(range_));
          return {};
        }));
    Report({{"table", rows_.table()},
            {"table_file_bytes", result.table_file_bytes},
            {"blob_files", result.blob_files},
            {"blob_file_bytes", result.blob_file_bytes}},
           result.table_file_bytes + result.blob_files == 0
               ? fmt::format("No file holds a row of {}, and no copy remains.\n", Selection())
               : fmt::format("Erased {}, by replacing {} of table files and {} ({}).\n",
                             Selection(), FormatSize(result.table_file_bytes),
                             Counted(result.blob_files, "blob file"),
                             FormatSize(result.blob_file_bytes)));
    return {};
  }
};

class CheckCommand final : public UpkeepCommand {
 public:
  CheckCommand() : UpkeepCommand(Role::kReader) {}

  CommandHelp Help() const override {
    return {"check", "DB", "Verify every table and blob file, the logs and the MANIFEST",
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

}  // namespace

std::unique_ptr<Command> NewWarmCommand() { return std::make_unique<WarmCommand>(); }
std::unique_ptr<Command> NewSizeCommand() { return std::make_unique<SizeCommand>(); }
std::unique_ptr<Command> NewCompactCommand() { return std::make_unique<CompactCommand>(); }
std::unique_ptr<Command> NewEraseCommand() { return std::make_unique<EraseCommand>(); }
std::unique_ptr<Command> NewCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace warmstone
