#include <atomic>
#include <optional>
#include <utility>

#include "cli/console.h"
#include "tools/commands.h"
#include "tools/progress.h"
#include "tools/row_flags.h"
#include "tools/rows/row_reader.h"
#include "tools/store_command.h"
#include "util/errors.h"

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
    flags.Choice("format", format_, {"ldb", "csv", "jsonl"}, "The format");
    flags.Bool("header", header_, "The first CSV row is a header with names of its own");
    flags.Bool("json", json_, "Print the outcome as JSON");
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    if (!operands.empty()) path_ = operands[0];
    if (rows_.table().empty()) return InvalidArgument("--table is empty");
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
    if (!store_ && read.ok()) WARMSTONE_RETURN_IF_ERROR(Begin());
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
  Status Begin() {
    WARMSTONE_ASSIGN_OR_RETURN(Store store, Open());
    WARMSTONE_ASSIGN_OR_RETURN(table_, create_table_ && store.OpenTable(rows_.table()).not_found()
                                           ? store.CreateTable(rows_.table())
                                           : FindTable(store, rows_.table()));
    store_ = std::move(store);
    progress_.emplace("loading", [this] { return Counted(stored_, "row"); });
    return {};
  }

  Status Add(const TextRow& row) {
    constexpr size_t kMostBatchBytes = kMiB;
    constexpr size_t kMostBatchRows = 10'000;
    if (!store_) WARMSTONE_RETURN_IF_ERROR(Begin());
    batch_.Put(table_, row.key, row.value);
    batch_bytes_ += row.key.size() + row.value.size();
    const bool full = batch_bytes_ >= kMostBatchBytes || batch_.count() >= kMostBatchRows;
    return full ? WriteBatch() : Status();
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
