// The commands that print many rows: scan, for looking, and dump, for loading elsewhere.

#include <algorithm>
#include <atomic>
#include <utility>

#include "cli/console.h"
#include "tools/commands.h"
#include "tools/output_stream.h"
#include "tools/progress.h"
#include "tools/row_flags.h"
#include "tools/rows/row_writer.h"
#include "tools/store_command.h"
#include "util/errors.h"

namespace warmstone {
namespace {

class RowsCommand : public StoreCommand {
 public:
  RowsCommand() : StoreCommand(Role::kReader) {}

 protected:
  void AddOwnFlags(FlagSet& flags) override {
    rows_.AddTo(flags);
    rows_.AddRangeTo(flags);
    flags.Integer("limit", limit_, {-1}, "At most this many rows; -1 means all");
    flags.Choice("format", format_, {"ldb", "csv", "jsonl"}, "The format, by default the first");
    flags.Bool("json", json_, "The same as --format=jsonl");
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    if (!operands.empty()) path_ = operands[0];
    if (path_.empty()) return InvalidArgument("FILE is empty");
    if (path_.ends_with(".zst") || path_.ends_with(".gz")) {
      return InvalidArgument("a dump is not compressed; pipe it through zstd");
    }
    WARMSTONE_RETURN_IF_ERROR(CheckNotStoreFile(path_));
    if (json_ && !format_.empty() && format_ != "jsonl") {
      return InvalidArgument("--json contradicts --format=" + format_);
    }
    style_.format = ChooseFormat(json_ ? "jsonl" : format_, path_).value_or(RowFormat::kLdb);
    style_.hex = rows_.hex();
    WARMSTONE_ASSIGN_OR_RETURN(range_, rows_.Range());
    return {};
  }

  Status PrintRows(const Table& table, bool with_trailer) {
    constexpr size_t kPieceBytes = 64 * kKiB;
    OutputStream output(path_);
    WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions permissions, ReadPermissions(store_path()));
    WARMSTONE_RETURN_IF_ERROR(output.Open(permissions.outside));
    if (output.has_draft()) CatchInterrupts();
    style_.for_terminal = output.is_terminal();
    style_.has_counters = table.has_counters();
    // A scan's lines in ldb's format stay one for each row.
    style_.shows_expiry = table.expire_after().count() > 0 && !style_.keys_only &&
                          (with_trailer || style_.format != RowFormat::kLdb);
    Cursor cursor = table.NewCursor(range_);
    if (style_.format == RowFormat::kCsv && !style_.for_terminal) {
      WARMSTONE_RETURN_IF_ERROR(LookForFormulas(cursor));
    }
    std::atomic<uint64_t> count = 0;
    const Progress progress("reading", [&count] { return Counted(count, "row"); });

    std::string text = HeaderOf(style_);
    const size_t held_bytes = style_.for_terminal ? 0 : ClosingBytesOf(style_);
    const auto write_unfinished = [&] {
      const size_t bytes = text.size() - std::min(held_bytes, text.size());
      Status written = output.Write(std::string_view(text).substr(0, bytes));
      text.erase(0, bytes);
      return written;
    };
    Status status;
    for (Rewind(cursor); HasRow(cursor, count); Advance(cursor)) {
      status = AppendRow(style_, cursor.key(), cursor.value(), cursor.expires_at(), text);
      if (!status.ok()) break;
      ++count;
      if (text.size() < kPieceBytes) continue;
      if (Interrupted()) return {StatusCode::kClosed, "interrupted"};
      WARMSTONE_RETURN_IF_ERROR(write_unfinished());
    }
    if (status.ok()) status = cursor.status();
    if (!status.ok()) {
      WARMSTONE_RETURN_IF_ERROR(write_unfinished());
      return status;
    }
    if (with_trailer) text += TrailerOf(style_, count);
    WARMSTONE_RETURN_IF_ERROR(output.Write(text));
    return output.Finish();
  }

  RowFlags rows_;
  RowStyle style_;
  CursorOptions range_;
  int64_t limit_ = -1;
  bool reverse_ = false;

 private:
  void Rewind(Cursor& cursor) const { reverse_ ? cursor.SeekToLast() : cursor.SeekToFirst(); }
  void Advance(Cursor& cursor) const { reverse_ ? cursor.Prev() : cursor.Next(); }
  bool HasRow(const Cursor& cursor, uint64_t rows_before) const {
    return cursor.valid() && (limit_ < 0 || std::cmp_less(rows_before, limit_));
  }

  // The header has to say whether any row is escaped. The cursor sees the same rows again.
  Status LookForFormulas(Cursor& cursor) {
    if (style_.hex.key && (style_.hex.value || style_.keys_only)) return {};
    std::atomic<uint64_t> count = 0;
    const Progress progress("looking for formulas", [&count] { return Counted(count, "row"); });
    for (Rewind(cursor); HasRow(cursor, count) && !style_.escapes_formulas; Advance(cursor)) {
      if (Interrupted()) return {StatusCode::kClosed, "interrupted"};
      style_.escapes_formulas = HasFormula(style_, cursor.key(), cursor.value());
      ++count;
    }
    return cursor.status();
  }

  std::string format_;
  bool json_ = false;
  std::string path_ = "-";
};

class ScanCommand final : public RowsCommand {
  CommandHelp Help() const override {
    return {"scan", "DB", "Print the rows of a table, or of a range, in order",
            "A terminal gets escaped text. It works beside a running store.",
            "warmstone scan /data/store --prefix=app --limit=10"};
  }

  void AddOwnFlags(FlagSet& flags) override {
    RowsCommand::AddOwnFlags(flags);
    flags.Bool("reverse", reverse_, "Start from the last key");
    flags.Bool("keys_only", style_.keys_only, "Leave the values out");
  }

  Status Execute() override {
    return WithTable(rows_.table(), [this](Store& /*store*/, const Table& table) {
      return PrintRows(table, /*with_trailer=*/false);
    });
  }
};

class DumpCommand final : public RowsCommand {
  CommandHelp Help() const override {
    return {
        "dump", "DB [FILE]", "Write out one moment of a table, for 'load' or ldb",
        "It goes to the standard output, or to FILE, whose ending .csv or .jsonl picks the\n"
        "format. CSV and JSON Lines hold any bytes. ldb's format needs --hex for some, and\n"
        "fails rather than change them. In CSV, what a spreadsheet would run as a formula gets\n"
        "a ' in front, which 'load' takes off. It works beside a running store.",
        "warmstone dump /data/store --hex > rows.txt"};
  }

  Status Execute() override {
    return WithTable(rows_.table(), [this](Store& store, const Table& table) {
      if (store.TableNames().size() > 1 && !given("table")) {
        PrintDiagnostic("note", "this is the default table alone; --table names another");
      }
      range_.fill_dram_cache = false;
      if (limit_ < 0) range_.readahead_bytes = 2 * kMiB;
      return PrintRows(table, /*with_trailer=*/true);
    });
  }
};

}  // namespace

std::unique_ptr<Command> NewScanCommand() { return std::make_unique<ScanCommand>(); }
std::unique_ptr<Command> NewDumpCommand() { return std::make_unique<DumpCommand>(); }

}  // namespace warmstone
