// A table's own reads and writes, under the calls of a Transaction or a Batch, so that a binding
// needs one function for all of them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "warmstone/table.h"

namespace warmstone {

struct TableReader {
  Result<std::string> Get(const Table& table, std::string_view key) const {
    return table.Get(key, options);
  }
  auto MultiGet(const Table& table, std::span<const std::string_view> keys) const {
    return table.MultiGet(keys, options);
  }
  Result<int64_t> GetCounter(const Table& table, std::string_view key) const {
    return table.GetCounter(key, options);
  }
  Cursor NewCursor(const Table& table, CursorOptions bounds) const {
    bounds.snapshot = options.snapshot;
    return table.NewCursor(bounds);
  }

  ReadOptions options;
};

// Each write takes effect at once, and leaves its `outcome`.
struct TableWriter {
  void Put(const Table& table, std::string_view key, std::string_view value) {
    outcome = table.Put(key, value, options);
  }
  void PutUntil(const Table& table, std::string_view key, std::string_view value, ExpiryTime time) {
    outcome = table.PutUntil(key, value, time, options);
  }
  void Add(const Table& table, std::string_view key, int64_t amount) {
    outcome = table.Add(key, amount, options);
  }
  void Delete(const Table& table, std::string_view key) { outcome = table.Delete(key, options); }
  void DeleteRange(const Table& table, std::string_view begin, std::string_view end) {
    outcome = table.DeleteRange(begin, end, options);
  }

  WriteOptions options;
  Status outcome{};
};

}  // namespace warmstone
