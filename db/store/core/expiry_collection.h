// Frees the space of expired rows. Compactions drop them, but RocksDB starts none for a table that
// is no longer written. So a file is compacted once half of it has expired, which rewrites each row
// about once more.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>

#include "db/rocks/database.h"
#include "db/store/core/table_state.h"
#include "util/clock.h"

namespace warmstone::internal {

// For one table. `database` has its column family, or none if that has been dropped. One thread at
// a time.
class ExpiryCollection {
 public:
  // Whether its write buffer has been worth freeing for as long as a row lives.
  bool WantsFlush(const TableState& table, const Database& database);
  // Does nothing if it is too soon after the last call.
  Status CompactDueFiles(const TableState& table, const Database& database,
                         std::atomic<bool>& cancelled);

 private:
  void LearnHalfLives(const Database& database, const rocksdb::ColumnFamilyMetaData& files);

  std::map<uint64_t, ExpiryTime> half_lives_;  // By file number.
  TimePoint next_look_;
  uint64_t buffered_bytes_ = 0;
  std::optional<ExpiryTime> buffer_expires_at_;
};

}  // namespace warmstone::internal
