#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "db/rocks/compat.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/stored_options.h"
#include "warmstone/status.h"

namespace warmstone {

// A column family's handle, which keeps its database alive.
using Family = std::shared_ptr<rocksdb::ColumnFamilyHandle>;

// An open RocksDB with all of its column families. Copies share them.
struct Database {
  std::shared_ptr<rocksdb::DB> db;
  std::vector<Family> families;
};

Family OwnFamily(std::shared_ptr<rocksdb::DB> db, rocksdb::ColumnFamilyHandle* handle);

using FamilyAdjuster = std::function<void(const std::string& name, rocksdb::ColumnFamilyOptions&)>;

// Opens every column family that the survey has found. Through `options`, RocksDB sees the files
// as SurveyedFiles shows them.
Result<Database> OpenDatabase(OpenAs role, const Survey& survey, const rocksdb::Options& options,
                              const MergeOperators& merge_operators,
                              const FamilyAdjuster& adjust = {});

// A key that nobody has. Deleting it is a write that changes no row.
std::string NewAbsentKey();

// Writes all write buffers to table files, and waits for that.
Status FlushDatabase(const Database& database);
// Rewrites each column family into one sorted run.
Status CompactDatabase(const Database& database);

}  // namespace warmstone
