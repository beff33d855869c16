#include "bench/dss/loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "bench/dss/operators/blocking.h"
#include "bench/dss/warehouse.h"
#include "bench/run/runner.h"
#include "bench/run/step.h"
#include "util/errors.h"

namespace warmstone::tpch {
namespace {

constexpr double kStoredRowsAtScale1 = 16.2e6;  // With the indexes.
constexpr int64_t kRowsBetweenReports = 1 << 14;
// Each may have a sort of its own, of 64 MiB.
constexpr int kMostLoadThreads = 4;

int64_t KeyColumnOf(std::string_view key, size_t column) {
  const char* bytes = &key[column * sizeof(uint64_t)];
  int64_t number = 0;
  format::TakeFromKey(bytes, number);
  return number;
}

// One table's rows, on their way into its files.
class TableFill {
 public:
  explicit TableFill(const Table& table) : table_(table), load_(table.NewBulkLoad()) {}

  const TableSummary& summary() const { return summary_; }
  bool InOrder(std::string_view key) const { return key > last_key_; }

  Status Add(std::string_view key, std::string_view value) {
    last_key_ = key;
    summary_.greatest = KeyColumnOf(key, 0);
    if (summary_.rows++ == 0) summary_.least = summary_.greatest;
    summary_.bytes += std::ssize(key) + std::ssize(value);
    return load_.Add(key, value);
  }

  // For rows that have been sorted, so that the only disorder is a key that comes again.
  Status AddSorted(std::string_view key, std::string_view value) {
    if (InOrder(key)) return Add(key, value);
    if (table_.name() == PartSupp::kTable.name) {
      return Add(KeyFrom(KeyColumnOf(key, 0), KeyColumnOf(key, 1), KeyColumnOf(last_key_, 2) + 1),
                 value);
    }
    // An index repeats an entry only where its table repeats a row, which is the error to show.
    if (value.empty()) return {};
    std::string columns = std::to_string(KeyColumnOf(key, 0));
    if (key.size() > sizeof(uint64_t)) columns += fmt::format(", {}", KeyColumnOf(key, 1));
    return InvalidArgument(
        fmt::format("{} has two rows with the key {}", TblNameOf(table_.name()), columns));
  }

  void StartAgain() { *this = TableFill(table_); }
  Status Commit() { return load_.Commit(); }

 private:
  Table table_;
  BulkLoad load_;
  TableSummary summary_;
  std::string last_key_;
};

class WarehouseLoad {
 public:
  WarehouseLoad(const RowSource& source, const std::vector<Table>& tables, std::string directory)
      : source_(source),
        fills_(tables.begin(), tables.end()),
        sort_directory_(std::move(directory)) {}

  Result<Tally> Run(Store& store) {
    // The largest tables come last in kTables, and go first here.
    std::atomic<int> remaining = kTables.size();
    const auto work = [&](size_t /*worker*/) {
      for (int position = --remaining; position >= 0 && !failed_; position = --remaining) {
        // Only the first to fail says why.
        if (Status status = Fill(position); !status.ok() && !failed_.exchange(true)) return status;
      }
      return Status();
    };
    WARMSTONE_RETURN_IF_ERROR(InParallel(std::min(UsableProcessors(), kMostLoadThreads), work));

    Warehouse::Summaries summaries;
    Tally tally;
    for (size_t position = 0; position < fills_.size(); ++position) {
      WARMSTONE_RETURN_IF_ERROR(fills_[position].Commit());
      const TableSummary& summary = summaries[position] = fills_[position].summary();
      tally.ops += summary.rows;
      tally.bytes += summary.bytes;
    }
    WARMSTONE_RETURN_IF_ERROR(Warehouse::MarkLoaded(store, summaries));
    return tally;
  }

 private:
  // Rows go straight in for as long as they are in order.
  Status Fill(size_t position) {
    TableFill& fill = fills_[position];
    bool in_order = true;
    Status status = Read(kTables[position], [&](const Record& row) {
      in_order = fill.InOrder(row.key);
      return in_order ? Counted(fill, fill.Add(row.key, row.value))
                      : InvalidArgument("out of order");
    });
    if (in_order) return status;

    fill.StartAgain();
    SpillSpace space({.directory = sort_directory_});
    const auto sorter = NewSorter(space);
    const auto sort = [&](const Record& row) { return failed_ ? Abandoned() : sorter->Add(row); };
    WARMSTONE_RETURN_IF_ERROR(Read(kTables[position], sort));
    return sorter->Drain(
        [&](const Record& row) { return Counted(fill, fill.AddSorted(row.key, row.value)); });
  }

  Status Read(std::string_view table, RecordSink sink) const {
    if (table == OrderByDate::kTable.name) return ReadIndexOf<Order>(sink);
    if (table == LineItemByPart::kTable.name) return ReadIndexOf<LineItem>(sink);
    return source_.read(table, sink);
  }

  // Reading the table a second time lets its index be made beside it.
  template <typename Row>
  Status ReadIndexOf(RecordSink sink) const {
    std::string entry_key;
    std::string entry_value;
    return source_.read(Row::kTable.name, [&](const Record& stored) {
      Row row;
      Decode(stored.key, stored.value, row);
      Encode(std::get<0>(row.IndexEntries()), entry_key, entry_value);
      return sink({entry_key, entry_value});
    });
  }

  Status Counted(const TableFill& fill, Status added) {
    if (!added.ok() || fill.summary().rows % kRowsBetweenReports != 0) return added;
    if (failed_) return Abandoned();
    const auto rows = static_cast<double>(rows_so_far_ += kRowsBetweenReports);
    return ContinueLoading("TPC-H",
                           std::min(rows / (kStoredRowsAtScale1 * source_.estimated_scale), 1.0));
  }

  static Status Abandoned() { return {StatusCode::kClosed, "another table has failed"}; }

  const RowSource& source_;
  std::vector<TableFill> fills_;  // In the order of kTables.
  const std::string sort_directory_;
  std::atomic<int64_t> rows_so_far_ = 0;
  std::atomic<bool> failed_ = false;
};

}  // namespace

Result<Tally> LoadWarehouse(Store& store, const RowSource& source,
                            const std::string& sort_directory) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<Table> tables, Warehouse::MakeEmptyTables(store));
  return WarehouseLoad(source, tables, sort_directory).Run(store);
}

}  // namespace warmstone::tpch
