// Every difference between the RocksDB versions that Warmstone builds with, 7.8 and newer. No other
// file looks at RocksDB's version.
#pragma once

#include <rocksdb/version.h>

#include <memory>
#include <string>
#include <vector>

#include "warmstone/status.h"

#define WARMSTONE_ROCKSDB_AT_LEAST(major, minor) \
  (ROCKSDB_MAJOR > (major) || (ROCKSDB_MAJOR == (major) && ROCKSDB_MINOR >= (minor)))

// The definition of rocksdb::Cache.
#if WARMSTONE_ROCKSDB_AT_LEAST(8, 0)
#include <rocksdb/advanced_cache.h>
#endif
#include <rocksdb/cache.h>

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
struct ColumnFamilyDescriptor;
struct DBOptions;
}  // namespace rocksdb

namespace warmstone {

enum class OpenAs { kPrimary, kSecondary };

// DB::Open() or DB::OpenAsSecondary(). The caller owns `handles`, and destroys them before the
// database. A secondary needs `options.info_log`, or it would start a LOG in `directory`.
Result<std::unique_ptr<rocksdb::DB>> OpenRocksDb(
    OpenAs role, const rocksdb::DBOptions& options, const std::string& directory,
    const std::vector<rocksdb::ColumnFamilyDescriptor>& families,
    std::vector<rocksdb::ColumnFamilyHandle*>& handles);

}  // namespace warmstone
