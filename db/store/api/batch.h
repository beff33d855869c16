#pragma once

#include <rocksdb/write_batch.h>

#include <memory>
#include <string_view>
#include <unordered_set>

#include "db/store/core/table_state.h"

namespace warmstone::internal {

// One put, delete or range delete. Borrows its bytes.
struct Change {
  enum class Kind { kPut, kDelete, kDeleteRange };

  // Checks the input and appends it. A null `family` is the default table. It throws nothing.
  Status AppendTo(rocksdb::WriteBatch& batch, rocksdb::ColumnFamilyHandle* family) const;

  Kind kind;
  std::string_view key;
  std::string_view value_or_end;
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
