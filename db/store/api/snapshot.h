#pragma once

#include <cstdint>
#include <memory>

#include "db/store/api/leases.h"
#include "db/store/core/table_state.h"
#include "warmstone/table.h"

namespace rocksdb {
class Snapshot;
struct ReadOptions;
}  // namespace rocksdb

namespace warmstone {

struct Database;

namespace internal {

// Where to read one table at one moment. Valid while the table's pass and the snapshot are held.
struct ReadSource {
  rocksdb::ReadOptions ToReadOptions() const;

  rocksdb::DB* db = nullptr;
  // Null if the table did not exist yet, and so has no rows.
  const std::shared_ptr<rocksdb::ColumnFamilyHandle>* family = nullptr;
  const rocksdb::Snapshot* snapshot = nullptr;
  bool fill_cache = true;      // False if the blocks would go on from DRAM to where they must not.
  bool has_snapshots = false;  // A follower's database has none.
};

// Fails for another store's snapshot. The caller holds a pass of `table`.
Result<ReadSource> SourceOf(const TableState& table, const Snapshot& snapshot);

// On the writer, a snapshot of RocksDB's. A secondary has none, so on a follower it is a database
// that no longer catches up.
class SnapshotState final : public Lease {
 public:
  // The caller holds a pass of `store`.
  static std::shared_ptr<SnapshotState> Take(StoreState& store);

  void Release() override;
  Result<ReadSource> SourceOf(const TableState& table) const;

 private:
  explicit SnapshotState(uint64_t store_id) : store_id_(store_id) {}

  const uint64_t store_id_;
  rocksdb::DB* db_ = nullptr;
  const rocksdb::Snapshot* snapshot_ = nullptr;
  std::shared_ptr<const Database> frozen_;
};

}  // namespace internal
}  // namespace warmstone
