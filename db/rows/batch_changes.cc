#include "db/rows/batch_changes.h"

#include <rocksdb/write_batch.h>

namespace warmstone {
namespace {

using rocksdb::Slice;

// Every handler that is not overridden fails.
class Handler final : public rocksdb::WriteBatch::Handler {
 public:
  explicit Handler(ChangeListener& listener) : listener_(listener) {}

  rocksdb::Status PutCF(uint32_t id, const Slice& key, const Slice& /*value*/) override {
    return Key(id, key);
  }
  rocksdb::Status MergeCF(uint32_t id, const Slice& key, const Slice& /*value*/) override {
    return Key(id, key);
  }
  rocksdb::Status PutBlobIndexCF(uint32_t id, const Slice& key, const Slice& /*value*/) override {
    return Key(id, key);
  }
  rocksdb::Status DeleteCF(uint32_t id, const Slice& key) override { return Key(id, key); }
  rocksdb::Status SingleDeleteCF(uint32_t id, const Slice& key) override { return Key(id, key); }
  rocksdb::Status DeleteRangeCF(uint32_t id, const Slice& begin, const Slice& end) override {
    listener_.OnRange(id, begin.ToStringView(), end.ToStringView());
    return rocksdb::Status::OK();
  }
  void LogData(const Slice& data) override { listener_.OnLogData(data.ToStringView()); }

 private:
  rocksdb::Status Key(uint32_t id, const Slice& key) {
    listener_.OnKey(id, key.ToStringView());
    return rocksdb::Status::OK();
  }

  ChangeListener& listener_;
};

}  // namespace

bool ListChanges(const rocksdb::WriteBatch& batch, ChangeListener& listener) {
  Handler handler(listener);
  return batch.Iterate(&handler).ok();
}

}  // namespace warmstone
