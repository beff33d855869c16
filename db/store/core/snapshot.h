#pragma once

#include <memory>

#include "db/rows/cache/row_cache.h"
#include "db/store/core/leases.h"
#include "db/store/core/table_state.h"

namespace warmstone::internal {

// One moment of a store. A writer has a snapshot of RocksDB's. A secondary has none, so a follower
// has a database that no longer catches up.
struct Moment {
  std::shared_ptr<const rocksdb::Snapshot> snapshot;
  std::shared_ptr<const Database> frozen;
};

// What every copy of a Snapshot shares.
class SnapshotState final : public Lease {
 public:
  SnapshotState() : Lease(Kind::kSnapshot) {}
  // The caller holds a pass of `store`.
  static std::shared_ptr<SnapshotState> Take(StoreState& store);
  void Release() override {
    moment = {};
    past.reset();
  }

  uint64_t store_id = 0;
  Moment moment;
  std::unique_ptr<RowCache::Past> past;  // Null unless the store caches rows.
};

// Where to read one table at one moment. Valid while the table's pass and the snapshot are held.
struct ReadSource {
  rocksdb::ReadOptions ToReadOptions() const;

  rocksdb::DB* db = nullptr;
  const Family* family = nullptr;  // Null if the table did not exist yet, and so has no rows.
  const rocksdb::Snapshot* snapshot = nullptr;
  bool fill_cache = true;  // False if the blocks would go on from DRAM to where they must not.
  const RowCache::Past* past = nullptr;
};

// Fails for another store's snapshot. The caller holds a pass of `table`.
Result<ReadSource> SourceOf(const TableState& table, const Snapshot& snapshot);

}  // namespace warmstone::internal
