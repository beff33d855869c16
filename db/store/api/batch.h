#pragma once

#include <rocksdb/write_batch.h>

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_set>

#include "db/store/core/table_state.h"

namespace warmstone::internal {

// One put, addition, delete or range delete. Borrows its bytes. A null `table` is the default one.
struct Change {
  enum class Kind { kPut, kAdd, kDelete, kDeleteRange };

  // Names what is wrong with the input.
  Status Check(const TableState* table) const;
  // Of a put.
  ExpiryTime ExpiryIn(const TableState* table) const;
  // Checks it too. The caller holds a pass of the table. It throws nothing.
  Status AppendTo(rocksdb::WriteBatch& batch, const TableState* table) const;

  Kind kind;
  std::string_view key;
  std::string_view value_or_end{};
  std::optional<ExpiryTime> expires_at{};  // None leaves it to the table.
  int64_t amount = 0;
};

// Refuses a write for which memory is short. Inside RocksDB that would stop the store.
Status CheckHeadroomFor(const rocksdb::WriteBatch& batch);

class BatchState {
 public:
  // Stands in for every state that could not be allocated. It never changes, and is never deleted.
  static BatchState* Unallocated();

  void Add(const Change& change);
  void Add(const std::shared_ptr<TableState>& table, const Change& change);
  void Clear();

  // The first bad input, or why one of the tables cannot be written through that store.
  Status Check(uint64_t store_id) const;
  size_t count() const { return count_; }
  rocksdb::WriteBatch& changes() { return changes_; }

 private:
  void Record(Status outcome);

  rocksdb::WriteBatch changes_;
  std::unordered_set<std::shared_ptr<TableState>> tables_;
  size_t count_ = 0;
  Status first_error_;
};

}  // namespace warmstone::internal
