#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "db/metrics/table_meter.h"
#include "db/rows/row_host.h"
#include "util/gate.h"
#include "util/guard.h"
#include "util/mutex.h"
#include "warmstone/table.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
}  // namespace rocksdb

namespace warmstone::internal {

class StoreState;

// What every Table handle to one table shares.
class TableState {
 public:
  TableState(StoreState& owner, uint64_t owner_id, std::string table_name, uint32_t family_id);

  // Why the gate is closed.
  Status Refusal() const;
  TableOptions options() const;
  void set_options(TableOptions options);
  // Valid while a pass is held.
  RowTable ForRows() const { return {id, flash_policy.load(), db, family.get()}; }

  const std::string name;
  const uint32_t id;  // Of the column family. A store never uses one twice.
  const uint64_t store_id;
  const std::shared_ptr<Guard> guard;  // The store's. Every public call goes through it first.
  std::atomic<CachePolicy> flash_policy = CachePolicy::kDefault;  // Follows from its options.
  std::atomic<bool> dropped = false;
  // Shared by flushes and compactions. A flush of a column family that has just been dropped never
  // finishes, and RocksDB may stall every write until it does.
  SharedMutex drop_mutex;

  // Closed with the store, or when the table is dropped. The rest needs a pass.
  Gate gate;
  StoreState& store;
  rocksdb::DB* db = nullptr;
  std::shared_ptr<rocksdb::ColumnFamilyHandle> family;
  std::shared_ptr<TableMeter> meter;  // Needs no pass.

 private:
  mutable Mutex options_mutex_;
  TableOptions options_;
};

// For a handle that is default-constructed or moved from.
Status EmptyHandle();
Status StoreClosed();

// Runs `call`, which returns a Status or a Result, inside the guard and with a pass of `table`,
// which may be null.
template <typename Call>
auto WithTable(TableState* table, const Call& call) -> decltype(call()) {
  if (table == nullptr) return EmptyHandle();
  return table->guard->Run([&]() -> decltype(call()) {
    const Gate::Pass pass = table->gate.Enter();
    if (!pass) return table->Refusal();
    return call();
  });
}

// These name the limit.
Status CheckKey(std::string_view key);
Status CheckValue(std::string_view value);

}  // namespace warmstone::internal
