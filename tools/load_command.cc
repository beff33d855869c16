#include <atomic>
#include <optional>
#include <utility>

#include "cli/console.h"
#include "tools/commands.h"
#include "tools/kind_flags.h"
#include "tools/progress.h"
#include "tools/row_flags.h"
#include "tools/rows/row_reader.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

class LoadCommand final : public StoreCommand {
 public:
  LoadCommand() : StoreCommand(Role::kCreator) {}

  CommandHelp Help() const override {
    return {"load", "DB [FILE]", "Store the rows of a dump, a CSV file or JSON Lines",
            "It reads the standard input, or FILE, which may be compressed with zstd. The first\n"
            "lines tell the format. A bad line ends the load, and the rows before it stay. The\n"
            "store must be closed, and is made if it is missing.",
            "warmstone load /data/store --hex < rows.txt"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    rows_.AddTo(flags);
    flags.Bool("create_table", create_table_, "Make the table if there is none");
    kind_.AddTo(flags);
    flags.Choice("format", format_, {"ldb", "csv", "jsonl"}, "The format");
    flags.Bool("header", header_, "The first CSV row is a header with names of its own");
    flags.Bool("json", json_, "Print the outcome as JSON");
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    if (!operands.empty()) path_ = operands[0];
    if (rows_.table().empty()) return InvalidArgument("--table is empty");
    WARMSTONE_RETURN_IF_ERROR(kind_.ApplyTo(new_table_));
    if (!create_table_ && (given("counters") || given("expire_after")))
      return InvalidArgument("--counters and --expire_after need --create_table");
    reading_.format = ChooseFormat(format_, path_);
    if (rows_.hex_given()) reading_.hex = rows_.hex();
    if (given("header")) reading_.csv_header = header_;
    reading_.warn = [](std::string_view message) { PrintDiagnostic("warning", message); };
    return {};
  }

  Status Execute() override {
    if (const Status found = create_table_ ? Status() : CheckTableExists(rows_.table());
        !found.ok()) {
      return {found.code(), found.message() + " (--create_table makes it)"};
    }
    const Status read = ReadRows(path_, reading_, [this](const TextRow& row) { return Add(row); });
    if (!store_ && read.ok()) WARMSTONE_RETURN_IF_ERROR(Begin(/*rows_expire=*/false));
    const Status finished = store_ ? Finish() : Status();
    progress_.reset();
    if (const Status& status = read.ok() ? finished : read; !status.ok()) {
      return {status.code(), status.message() + " (" + Counted(stored_, "row") + " stored)"};
    }
    PrintOut(json_ ? "{\n  \"rows\": " + std::to_string(stored_) + "\n}\n"
                   : "Loaded " + Counted(stored_, "row") + ".\n");
    return {};
  }

  // Not before the first row, so that a wrong file creates nothing and costs no warmth.
  Status Begin(bool rows_expire) {
    WARMSTONE_ASSIGN_OR_RETURN(Store store, Open());
    const bool is_new = create_table_ && store.OpenTable(rows_.table()).not_found();
    if (is_new && rows_expire && !given("expire_after") && !new_table_.counters) {
      new_table_.expire_after = std::chrono::seconds::max();
      PrintDiagnostic(
          "note", "these rows keep their times; --expire_after would give later ones a lifetime");
    }
    WARMSTONE_ASSIGN_OR_RETURN(table_, is_new ? store.CreateTable(rows_.table(), new_table_)
                                              : FindTable(store, rows_.table()));
    if ((given("counters") && table_.has_counters() != new_table_.counters) ||
        (given("expire_after") && table_.expire_after() != new_table_.expire_after)) {
      return {
          StatusCode::kAlreadyExists,
          "table " + Quote(table_.name()) +
              " exists already, with other settings for counters or expiry; give a new --table"};
    }
    store_ = std::move(store);
    progress_.emplace("loading", [this] { return Counted(stored_, "row"); });
    return {};
  }

  Status Add(const TextRow& row) {
    constexpr size_t kMostBatchBytes = kMiB;
    constexpr size_t kMostBatchRows = 10'000;
    if (!store_) WARMSTONE_RETURN_IF_ERROR(Begin(row.expires_at.has_value()));
    WARMSTONE_RETURN_IF_ERROR(AddToBatch(row));
    batch_bytes_ += row.key.size() + row.value.size();
    const bool full = batch_bytes_ >= kMostBatchBytes || batch_.count() >= kMostBatchRows;
    return full ? WriteBatch() : Status();
  }

  Status AddToBatch(const TextRow& row) {
    const bool table_expires = table_.expire_after().count() > 0;
    if (!table_expires && row.expires_at.value_or(kNeverExpires) != kNeverExpires) {
      return InvalidArgument("this row expires, but table " + Quote(table_.name()) +
                             " was made without --expire_after");
    }
    if (table_.has_counters()) {
      const Result<int64_t> count =
          row.has_hex_value ? DecodeCounter(row.value) : ParseCount(row.value);
      if (!count.ok()) return InvalidArgument(count.status().message());
      batch_.Put(table_, row.key, EncodeCounter(*count));
    } else if (table_expires && row.expires_at) {
      batch_.PutUntil(table_, row.key, row.value, *row.expires_at);
    } else {
      batch_.Put(table_, row.key, row.value);
    }
    return {};
  }

  Status WriteBatch() {
    Status status = store_->Write(batch_);
    if (status.ok()) stored_ += batch_.count();
    batch_.Clear();
    batch_bytes_ = 0;
    return status;
  }

  Status Finish() {
    WARMSTONE_RETURN_IF_ERROR(WriteBatch());
    // Or every reading command would replay the log.
    WARMSTONE_RETURN_IF_ERROR(store_->Flush());
    return Close(*store_);
  }

  RowFlags rows_;
  bool create_table_ = false;
  KindFlags kind_;
  TableOptions new_table_;
  std::string format_;
  bool header_ = false;
  bool json_ = false;
  std::string path_ = "-";
  RowReading reading_;

  std::optional<Store> store_;
  Table table_;
  Batch batch_;
  size_t batch_bytes_ = 0;
  std::atomic<uint64_t> stored_ = 0;
  std::optional<Progress> progress_;
};

}  // namespace

std::unique_ptr<Command> NewLoadCommand() { return std::make_unique<LoadCommand>(); }

}  // namespace warmstone
