#pragma once

#include <array>
#include <condition_variable>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "util/counter.h"
#include "util/mutex.h"
#include "warmstone/store.h"

namespace warmstone {

// Exclusive locks by name, granted in the order of asking. Only held locks take memory. Safe from
// many threads. It detects no deadlock: every holder must take its locks in one common order.
class RowLocks {
 public:
  void Lock(const std::string& name);
  // The caller holds it.
  void Unlock(const std::string& name);

 private:
  // Lives on the waiting thread's stack.
  struct Waiter {
    std::condition_variable woken;
    bool granted = false;
  };
  struct alignas(kCacheLineBytes) Shard {
    Mutex mutex;
    std::unordered_map<std::string, std::list<Waiter*>> held GUARDED_BY(mutex);
  };

  Shard& ShardOf(const std::string& name);

  std::array<Shard, 64> shards_;
};

Result<Table> OpenOrCreateTable(Store& store, std::string_view name);

// Some tables of a store, and the locks on their rows. Safe from many threads. Transactions are
// isolated only from those on the same SchemaDatabase.
class SchemaDatabase {
 public:
  // Creates the tables that are missing. `store` must outlive the result. A transaction has to lock
  // rows in the order of `tables`.
  static Result<std::shared_ptr<SchemaDatabase>> Open(Store& store,
                                                      std::span<const std::string_view> tables,
                                                      Durability commits = Durability::kDurable);

  Store& store() const { return store_; }
  Durability commits() const { return commits_; }
  RowLocks& locks() { return locks_; }

  // An unknown name gives the position of a Table that fails every call.
  size_t PositionOf(std::string_view table) const;
  const Table& table(size_t position) const { return tables_[position]; }
  const Table& table(std::string_view name) const { return tables_[PositionOf(name)]; }

 private:
  SchemaDatabase(Store& store, Durability commits) : store_(store), commits_(commits) {}

  Store& store_;
  const Durability commits_;
  std::vector<Table> tables_;
  RowLocks locks_;
};

}  // namespace warmstone
