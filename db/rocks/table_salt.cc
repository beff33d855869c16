#include "db/rocks/table_salt.h"

#include "cache/common/secret.h"

namespace warmstone {
namespace {

constexpr const char* kSaltName = "WarmstoneSalt";

struct SaltCollector final : rocksdb::TablePropertiesCollector {
  rocksdb::Status AddUserKey(const rocksdb::Slice& /*key*/, const rocksdb::Slice& /*value*/,
                             rocksdb::EntryType /*type*/, rocksdb::SequenceNumber /*sequence*/,
                             uint64_t /*file_bytes*/) override {
    return rocksdb::Status::OK();
  }
  rocksdb::Status Finish(rocksdb::UserCollectedProperties* properties) override {
    properties->emplace("warmstone.salt", NewSecretMaterial());
    return rocksdb::Status::OK();
  }
  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }
  const char* Name() const override { return kSaltName; }
};

struct SaltCollectors final : rocksdb::TablePropertiesCollectorFactory {
  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context /*context*/) override {
    return new SaltCollector;
  }
  const char* Name() const override { return kSaltName; }
};

}  // namespace

std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewTableSalt() {
  return std::make_shared<SaltCollectors>();
}

}  // namespace warmstone
