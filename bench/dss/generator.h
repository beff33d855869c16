#pragma once

#include <string_view>

#include "bench/dss/operators/record_buffer.h"

namespace warmstone::tpch {

// Above this, part keys no longer fit a column.
inline constexpr double kLargestScale = 10'000;

// Makes the rows of one of the eight tables by the rules of the specification's clause 4.2, and
// gives them to `sink` as stored, in key order. They depend on `scale` alone, but are not dbgen's.
// Safe from many threads.
Status GenerateTable(double scale, std::string_view table, RecordSink sink);

}  // namespace warmstone::tpch
