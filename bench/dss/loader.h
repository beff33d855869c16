// Where TPC-H's rows come from, and their way into a store.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "bench/dss/operators/record_buffer.h"
#include "bench/run/workload.h"
#include "warmstone/store.h"

namespace warmstone::tpch {

struct RowSource {
  // Gives the rows of one of the eight tables to the sink, as stored and in any order. It is called
  // from several threads, and more than once for a table.
  std::function<Status(std::string_view table, RecordSink sink)> read;
  double estimated_scale = 1;  // For showing progress.
};

// Fills the tables and their indexes by bulk loads, in constant memory, and returns an operation
// for each row. Nothing is stored unless every table has been read to its end. What is not in key
// order is sorted, through a nameless file in `sort_directory`.
Result<Tally> LoadWarehouse(Store& store, const RowSource& source,
                            const std::string& sort_directory);

// Above this, part keys no longer fit a column.
inline constexpr double kLargestScale = 10'000;

// Makes the rows of one of the eight tables by the rules of the specification's clause 4.2, and
// gives them to `sink` as stored, in key order. They depend on `scale` alone, but are not dbgen's.
// Safe from many threads.
Status GenerateTable(double scale, std::string_view table, RecordSink sink);

// A table is in dbgen's NAME.tbl, or in its chunks NAME.tbl.1, NAME.tbl.2 and so on, and each may
// also end in .zst. This adds up the files of all eight. It fails, naming it, if a file is missing.
Result<uint64_t> BytesOfTblFiles(const std::string& directory);

// Gives the rows of one of the eight tables to `sink` as stored, in the files' order. Whatever is
// no row is an error that names the file and the line. Safe from many threads.
Status ReadTblFiles(const std::string& directory, std::string_view table, RecordSink sink);

// Such as "lineitem.tbl".
std::string TblNameOf(std::string_view table);

}  // namespace warmstone::tpch
