#pragma once

#include <cstdint>
#include <string_view>

namespace rocksdb {
class WriteBatch;
}  // namespace rocksdb

namespace warmstone {

// Hears which keys a batch may change, in order.
class ChangeListener {
 public:
  virtual ~ChangeListener() = default;
  virtual void OnKey(uint32_t table_id, std::string_view key) = 0;
  virtual void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) = 0;
  virtual void OnLogData(std::string_view /*data*/) {}
};

// False if the batch holds anything else, such as a transaction's records.
bool ListChanges(const rocksdb::WriteBatch& batch, ChangeListener& listener);

}  // namespace warmstone
