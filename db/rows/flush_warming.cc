#include "db/rows/flush_warming.h"

#include <string>
#include <vector>

namespace warmstone {
namespace {

constexpr size_t kKeysPerRefill = 64;
constexpr const char* kName = "WarmstoneRows";

class Collector final : public rocksdb::TablePropertiesCollector {
 public:
  Collector(RowCache& rows, RowHost& host, uint32_t table_id, bool is_flush)
      : rows_(rows), host_(host), table_id_(table_id), is_flush_(is_flush) {}

  rocksdb::Status AddUserKey(const rocksdb::Slice& key, const rocksdb::Slice& /*value*/,
                             rocksdb::EntryType type, rocksdb::SequenceNumber /*sequence*/,
                             uint64_t /*file_size*/) override {
    if (is_flush_ && type == rocksdb::kEntryPut && DeservesFlash(key.ToStringView())) {
      keys_.push_back(key.ToString());
      if (keys_.size() == kKeysPerRefill) Refill();
    }
    return rocksdb::Status::OK();
  }

  rocksdb::Status Finish(rocksdb::UserCollectedProperties* /*properties*/) override {
    if (!keys_.empty()) Refill();
    return rocksdb::Status::OK();
  }

  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }
  const char* Name() const override { return kName; }

 private:
  // Where writes go to the rows that are read, being written says as much as a second read.
  bool DeservesFlash(std::string_view key) {
    const int heat = rows_.HeatOffFlash(table_id_, key);
    const bool hot = heat >= kHeatOfProvenRow;
    ++key_count_;
    if (hot) ++hot_key_count_;
    return hot || (heat > 0 && hot_key_count_ * 3 > key_count_);
  }

  // The value being flushed may already be outdated, so the row is read like any other. It is still
  // in memory, and the read is forbidden to go further.
  void Refill() {
    host_.WithTable(table_id_, [this](const RowTable& table) {
      rocksdb::ReadOptions in_memory;
      in_memory.read_tier = rocksdb::kBlockCacheTier;
      std::string value;
      for (const std::string& key : keys_) {
        const RowCache::Read read = rows_.Begin({table.id, key}, table.policy);
        if (table.db->Get(in_memory, table.family, key, &value).ok()) rows_.FillFlash(read, value);
      }
    });
    keys_.clear();
  }

  RowCache& rows_;
  RowHost& host_;
  const uint32_t table_id_;
  const bool is_flush_;
  uint64_t key_count_ = 0;
  uint64_t hot_key_count_ = 0;
  std::vector<std::string> keys_;
};

class Factory final : public rocksdb::TablePropertiesCollectorFactory {
 public:
  Factory(RowCache& rows, RowHost& host) : rows_(rows), host_(host) {}

  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context context) override {
    return new Collector(rows_, host_, context.column_family_id, context.level_at_creation == 0);
  }
  const char* Name() const override { return kName; }

 private:
  RowCache& rows_;
  RowHost& host_;
};

}  // namespace

std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewFlushWarming(RowCache& rows,
                                                                          RowHost& host) {
  return std::make_shared<Factory>(rows, host);
}

}  // namespace warmstone
