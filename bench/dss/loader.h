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

}  // namespace warmstone::tpch
