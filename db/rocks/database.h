// An open RocksDB, and what is asked of it as a whole.
#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/operations.h"
#include "warmstone/status.h"

namespace warmstone {

// A column family's handle, which keeps its database alive.
using Family = std::shared_ptr<rocksdb::ColumnFamilyHandle>;

// A database with its column families. Copies share them.
struct Database {
  std::shared_ptr<rocksdb::DB> db;
  std::vector<Family> families;
};

Family OwnFamily(std::shared_ptr<rocksdb::DB> db, rocksdb::ColumnFamilyHandle* handle);

// One of rocksdb::DB::Properties; 0 if it is not known.
uint64_t PropertyOf(rocksdb::DB& db, const Family& family, const std::string& property);
std::vector<rocksdb::SstFileMetaData> TableFilesOf(rocksdb::DB& db, const Family& family);
uint64_t CountTableFiles(rocksdb::DB& db, const Family& family);
// Of the only column family. None if there is none.
rocksdb::ColumnFamilyMetaData FilesOfOnlyFamily(const Database& database);

// About how much of the column family lies in [begin, end). It reads only indexes.
enum class Storage { kTableFiles, kWriteBuffers };
Result<uint64_t> BytesInRange(rocksdb::DB& db, const Family& family, std::string_view begin,
                              std::string_view end, Storage storage);
// So many bytes of its table files, with their share of its blob files: nothing says whose those
// are. It may go over all files.
uint64_t WithBlobBytes(rocksdb::DB& db, const Family& family, uint64_t table_bytes);

inline bool UsesDirectIo(const rocksdb::DBOptions& options) {
  return options.use_direct_reads || options.use_direct_io_for_flush_and_compaction;
}

inline bool Contains(const KeyRange& range, std::string_view key) {
  return (!range.lower_bound || key >= *range.lower_bound) &&
         (!range.upper_bound || key < *range.upper_bound);
}

inline bool Overlaps(const KeyRange& range, const rocksdb::SstFileMetaData& file) {
  return (!range.lower_bound || file.largestkey >= *range.lower_bound) &&
         (!range.upper_bound || file.smallestkey < *range.upper_bound);
}

// Its upper bound, or else what lies past all keys.
std::string EndOf(const KeyRange& range);

// A key that nobody has. Deleting it is a write that changes no row.
std::string NewAbsentKey();

// For a compaction that nobody has asked for, which rewrites its range down to the last level.
rocksdb::CompactRangeOptions BackgroundCompaction(std::atomic<bool>& cancelled);

// Writes all write buffers to table files, and waits for that.
Status FlushDatabase(const Database& database);
// Rewrites that range of each column family into one sorted run. With `moves_blobs`, the values
// that it has in blob files go to new ones.
Status CompactDatabase(const Database& database, const KeyRange& range = {},
                       bool moves_blobs = false);
// Whether a table file of the only column family that overlaps the range has any.
Result<bool> MayHaveRangeDeletes(const Database& database, const KeyRange& range);
// Whether seeking `begin` meets a row, a deleted one, or a failure.
bool MeetsAnyVersion(rocksdb::Iterator& iterator, std::string_view begin);
// After a compaction, for the only column family: makes sure that the range's deletes, and the rows
// beneath them, are gone. No snapshot may be older than those.
Status DropRangeDeletes(const Database& database, const KeyRange& range);

}  // namespace warmstone
