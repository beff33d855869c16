#include "bench/dss/warehouse.h"

#include <utility>

#include "bench/schema/dataset.h"
#include "util/errors.h"

namespace warmstone::tpch {
namespace {

// One row: the version of the tables' layout, and their summaries.
constexpr std::string_view kSummaryTable = "tpch_summary";
constexpr std::string_view kSummaryKey = "loaded";
constexpr uint64_t kLayoutVersion = 1;

}  // namespace

std::vector<KeyRange> TableSummary::Split(size_t count) const {
  std::vector<KeyRange> ranges;
  if (rows == 0) return ranges;
  const int64_t width = (greatest - least) / static_cast<int64_t>(std::max<size_t>(count, 1)) + 1;
  for (int64_t first = least; first <= greatest; first += width) {
    ranges.push_back({KeyFrom(first), KeyFrom(first + width)});
  }
  return ranges;
}

Result<Warehouse> Warehouse::Open(Store& store) {
  const Result<Table> summary_table = store.OpenTable(kSummaryTable);
  const Result<std::string> record =
      summary_table.ok() ? summary_table->Get(kSummaryKey) : summary_table.status();
  if (record.not_found()) {
    return Status(StatusCode::kNotFound, "the database lacks the TPC-H tables");
  }
  if (!record.ok()) return record.status();

  Warehouse warehouse;
  ByteReader reader(*record);
  const uint64_t version = reader.Varint();
  for (TableSummary& summary : warehouse.summaries_) {
    std::apply([&](auto&... fields) { (ReadColumn(reader, fields), ...); }, MembersOf(summary));
  }
  if (version != kLayoutVersion || !reader.ok()) {
    return Status(StatusCode::kNotSupported,
                  "the TPC-H tables are of another version; load them anew");
  }
  for (size_t i = 0; i < kTables.size(); ++i) {
    WARMSTONE_ASSIGN_OR_RETURN(warehouse.tables_[i], store.OpenTable(kTables[i]));
  }
  return warehouse;
}

Result<std::vector<Table>> Warehouse::MakeEmptyTables(Store& store) {
  const bool begun_before = store.OpenTable(kSummaryTable).ok();
  std::vector<Table> tables;
  for (const std::string_view name : kTables) {
    WARMSTONE_ASSIGN_OR_RETURN(Table table, OpenOrCreateTable(store, name));
    WARMSTONE_RETURN_IF_ERROR(MakeEmpty(table, begun_before));
    tables.push_back(std::move(table));
  }
  if (!begun_before) WARMSTONE_RETURN_IF_ERROR(store.CreateTable(kSummaryTable).status());
  return tables;
}

Status Warehouse::MarkLoaded(Store& store, const Summaries& summaries) {
  std::string record;
  AppendVarint(record, kLayoutVersion);
  for (const TableSummary& summary : summaries) {
    std::apply([&](auto... fields) { (AppendColumn(record, fields), ...); }, MembersOf(summary));
  }
  WARMSTONE_ASSIGN_OR_RETURN(const Table table, store.OpenTable(kSummaryTable));
  WARMSTONE_RETURN_IF_ERROR(table.Put(kSummaryKey, record));
  return store.Flush();
}

}  // namespace warmstone::tpch
