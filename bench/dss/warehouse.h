// The TPC-H tables of a store, once they have been loaded.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/dss/row_format.h"
#include "warmstone/store.h"

namespace warmstone::tpch {

inline constexpr int64_t kOrdersAtScale1 = 1'500'000;

// Of the order with this number, from 1. Only the first eight of every 32 keys are used.
inline int64_t OrderKeyOf(int64_t number) { return number / 8 * 32 + number % 8; }

struct KeyRange {
  std::string begin;  // Inclusive.
  std::string end;    // Exclusive.
};

// The rows whose keys start with these columns.
template <typename... Columns>
KeyRange RangeOf(const Columns&... columns) {
  return {KeyFrom(columns...), KeyFrom(columns...) + '\xff'};
}

// What the load found out about a table. It is stored, member by member.
struct TableSummary {
  int64_t rows = 0;
  int64_t bytes = 0;  // Of keys and values, uncompressed.
  // Of the key's first column.
  int64_t least = 0;
  int64_t greatest = 0;

  // At most `count` ranges, in order, that hold every row once, and about equally many each. Rows
  // that agree in the key's first column stay together. None if there are no rows.
  std::vector<KeyRange> Split(size_t count) const;
};

// Cheap to copy, and safe from many threads.
class Warehouse {
 public:
  using Summaries = std::array<TableSummary, kTables.size()>;  // In the order of kTables.

  // Fails with kNotFound unless a load has finished.
  static Result<Warehouse> Open(Store& store);
  // The first act of a load. Creates the tables, in the order of kTables, or empties those of an
  // unfinished load. Fails with kAlreadyExists if one holds other rows.
  static Result<std::vector<Table>> MakeEmptyTables(Store& store);
  // The last act of a load.
  static Status MarkLoaded(Store& store, const Summaries& summaries);

  template <typename Row>
  static constexpr size_t kPositionOf =
      std::find(kTables.begin(), kTables.end(), Row::kTable.name) - kTables.begin();

  template <typename Row>
  const Table& table() const {
    return tables_[kPositionOf<Row>];
  }
  template <typename Row>
  const TableSummary& summary() const {
    return summaries_[kPositionOf<Row>];
  }
  // The scale factor, as the number of orders shows it.
  double scale() const { return static_cast<double>(summary<Order>().rows) / kOrdersAtScale1; }

 private:
  std::array<Table, kTables.size()> tables_;
  Summaries summaries_;
};

}  // namespace warmstone::tpch
