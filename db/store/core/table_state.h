#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "db/conflicts/arbiter.h"
#include "db/metrics/table_meter.h"
#include "db/rocks/database.h"
#include "db/rocks/expiry.h"
#include "db/rows/row_host.h"
#include "util/gate.h"
#include "util/guard.h"
#include "warmstone/table.h"

namespace warmstone::internal {

class StoreState;

// What every Table handle to one table shares. It may outlive its store.
class TableState {
 public:
  // Of `kind` it takes only `counters` and `expire_after`, which never change.
  TableState(StoreState& owner, rocksdb::DB* database, Family handle, const TableOptions& kind);

  bool expires() const { return expire_after.count() > 0; }

  // Why the gate is closed.
  Status Refusal() const;
  // Once it has been dropped: waits for the calls on it, and lets go of its column family.
  void Retire();

  TableOptions options() const;
  void set_options(TableOptions options);

  // For long work, which holds a pass of the store. The last two take one of the table, and only
  // for a moment, or a follower could not catch up meanwhile.
  Status CheckOpen() const;
  Status ListFiles(rocksdb::ColumnFamilyMetaData& files);
  bool HasUnflushedRows();

  // With a pass.
  RowTable ForRows() const { return {id, flash_policy.load(), db, family.get(), indexes}; }
  uint64_t Property(const std::string& property) const { return PropertyOf(*db, family, property); }
  uint64_t FileBytes() const {
    return Property(rocksdb::DB::Properties::kLiveSstFilesSize) +
           Property(rocksdb::DB::Properties::kLiveBlobFileSize);
  }

  const std::string name;
  const uint32_t id;  // Of the column family. A store never uses one twice.
  const uint64_t store_id;
  const std::shared_ptr<Guard> guard;  // The store's. Every public call goes through it first.
  const std::shared_ptr<TableMeter> meter;
  const bool has_counters;
  const std::chrono::seconds expire_after;
  const std::shared_ptr<ExpiryClock> expiry_clock;                // The store's.
  const std::shared_ptr<Arbiter> arbiter;                         // Likewise.
  std::atomic<CachePolicy> flash_policy = CachePolicy::kDefault;  // Follows from its options.
  std::atomic<bool> has_prefix = false;                           // Likewise.
  std::atomic<bool> dropped = false;
  // Shared by flushes and compactions. A flush of a column family that has just been dropped never
  // finishes, and RocksDB may stall every write until it does.
  SharedMutex drop_mutex;

  // Closed with the store, or when the table is dropped. The rest needs a pass.
  Gate gate;
  StoreState& store;
  const IndexMemory* const indexes;  // The store's.
  rocksdb::DB* db;
  Family family;

 private:
  mutable Mutex options_mutex_;
  TableOptions options_ GUARDED_BY(options_mutex_);
};

using TablePointer = std::shared_ptr<TableState>;

// For a handle that is default-constructed or moved from.
Status EmptyHandle();
Status StoreClosed();

// These name what is wrong.
Status CheckKey(std::string_view key);
Status CheckValue(std::string_view value);
Status CheckIsTableOf(uint64_t store_id, const TableState& table);  // And has not been dropped.
Status CheckHasCounters(const TableState& table);
Status CheckBounds(const std::optional<std::string>& lower,
                   const std::optional<std::string>& upper);

}  // namespace warmstone::internal
