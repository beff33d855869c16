#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "db/conflicts/key_spans.h"
#include "db/store/api/batch.h"

namespace warmstone::internal {

// What a transaction has written to one table, and not yet committed. One thread at a time.
class OwnWrites {
 public:
  // All that has been done to one key.
  struct Row {
    Change::Kind kind = Change::Kind::kAdd;  // No range delete.
    std::string value{};
    ExpiryTime expires_at = kNeverExpires;
    int64_t amount = 0;
  };
  using Rows = std::map<std::string, Row, std::less<>>;

  explicit OwnWrites(TablePointer table) : table_(std::move(table)) {}

  // It has passed its check.
  void Add(const Change& change);

  // Whether what the store has under `key` no longer matters.
  bool Hides(std::string_view key) const;
  // The key's value, given the store's. None means absent.
  std::optional<std::string> ValueOf(std::string_view key, std::optional<std::string> stored) const;
  // These lie on top of the deleted ranges.
  const Rows& rows() const { return rows_; }
  const KeySpans& deleted_ranges() const { return deleted_ranges_; }
  uint64_t memory_bytes() const;

  // The caller holds a pass of the table.
  Status AppendTo(rocksdb::WriteBatch& batch) const;
  TableState& table() const { return *table_; }

 private:
  void DeleteRange(std::string_view begin, std::string_view end);

  const TablePointer table_;
  Rows rows_;
  uint64_t row_bytes_ = 0;
  KeySpans deleted_ranges_;  // Of the table's own keys.
};

}  // namespace warmstone::internal
