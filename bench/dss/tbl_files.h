// The files that dbgen writes. A table is in NAME.tbl, or in the chunks NAME.tbl.1, NAME.tbl.2 and
// so on, and each may also end in .zst.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bench/dss/operators/record_buffer.h"

namespace warmstone::tpch {

// Of all eight tables. Fails, naming it, if a file is missing.
Result<uint64_t> BytesOfTblFiles(const std::string& directory);

// Gives the rows of one of the eight tables to `sink` as stored, in the files' order. Whatever is
// no row is an error that names the file and the line. Safe from many threads.
Status ReadTblFiles(const std::string& directory, std::string_view table, RecordSink sink);

// Such as "lineitem.tbl".
std::string TblNameOf(std::string_view table);

}  // namespace warmstone::tpch
