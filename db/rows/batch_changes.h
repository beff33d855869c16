#pragma once

#include <rocksdb/write_batch.h>

#include <cstdint>
#include <string_view>

namespace warmstone {

// Hears which keys a batch may change, in order.
class ChangeListener : private rocksdb::WriteBatch::Handler {
 protected:
  // False if the batch holds anything else, such as a transaction's records: every handler that is
  // not overridden below fails.
  bool ListChanges(const rocksdb::WriteBatch& batch) { return batch.Iterate(this).ok(); }

  virtual void OnKey(uint32_t table_id, std::string_view key) = 0;
  virtual void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) = 0;
  virtual void OnLogData(std::string_view /*data*/) {}

 private:
  using Slice = rocksdb::Slice;

  rocksdb::Status PutCF(uint32_t id, const Slice& key, const Slice& /*value*/) final {
    return Key(id, key);
  }
  rocksdb::Status MergeCF(uint32_t id, const Slice& key, const Slice& /*value*/) final {
    return Key(id, key);
  }
  rocksdb::Status PutBlobIndexCF(uint32_t id, const Slice& key, const Slice& /*value*/) final {
    return Key(id, key);
  }
  rocksdb::Status DeleteCF(uint32_t id, const Slice& key) final { return Key(id, key); }
  rocksdb::Status SingleDeleteCF(uint32_t id, const Slice& key) final { return Key(id, key); }
  rocksdb::Status DeleteRangeCF(uint32_t id, const Slice& begin, const Slice& end) final {
    OnRange(id, begin.ToStringView(), end.ToStringView());
    return rocksdb::Status::OK();
  }
  void LogData(const Slice& data) final { OnLogData(data.ToStringView()); }

  rocksdb::Status Key(uint32_t id, const Slice& key) {
    OnKey(id, key.ToStringView());
    return rocksdb::Status::OK();
  }
};

}  // namespace warmstone
