// Committing a bulk load. It is the one change to a table's rows that is not in the write-ahead
// log, so all that goes by the log has to be told: cached rows, followers and backups.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "db/store/core/writer.h"

namespace warmstone::internal {

// The finished table files of a bulk load, in key order. They are drafts, which the next open
// deletes, until the store ingests them.
struct LoadFiles {
  std::vector<std::string> paths;
  std::vector<std::string> begun_in;     // For each, as DirectoryOf() gives it.
  std::map<std::string, FileEnds> ends;  // By path.
  std::string first_key;
  std::string last_key;
};

// The caller holds a pass of the store, and none of any table.
Status Ingest(Writer& store, TableState& table, const LoadFiles& files);

}  // namespace warmstone::internal
