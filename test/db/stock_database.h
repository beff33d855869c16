// A database opened by RocksDB alone.
#pragma once

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/merge_operator.h>

#include <memory>
#include <string>
#include <vector>

#include "db/rocks/compat.h"
#include "test/support/catch.h"

namespace warmstone {

// Runs `use` on it and on the handles of its tables, which are "default", "1", "2" and so on.
template <typename Use>
void WithStockRocksDb(const std::string& path, rocksdb::Options options, size_t tables, Use use) {
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  std::vector<rocksdb::ColumnFamilyDescriptor> families = {{"default", options}};
  while (families.size() < tables) families.emplace_back(std::to_string(families.size()), options);
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  const auto db = Unwrap(OpenRocksDb(OpenAs::kPrimary, options, path, families, handles));
  use(*db, handles);
  for (rocksdb::ColumnFamilyHandle* handle : handles) delete handle;
}

inline std::shared_ptr<rocksdb::MergeOperator> StockMergeOperator(const std::string& description) {
  std::shared_ptr<rocksdb::MergeOperator> made;
  REQUIRE(rocksdb::MergeOperator::CreateFromString({}, description, &made).ok());
  return made;
}

// An operator of a program's own.
class LongestValue final : public rocksdb::AssociativeMergeOperator {
 public:
  explicit LongestValue(const char* name = "LongestValue") : name_(name) {}
  const char* Name() const override { return name_; }
  bool Merge(const rocksdb::Slice& /*key*/, const rocksdb::Slice* old, const rocksdb::Slice& value,
             std::string* merged, rocksdb::Logger* /*logger*/) const override {
    *merged = (old != nullptr && old->size() > value.size() ? *old : value).ToString();
    return true;
  }

 private:
  const char* name_;
};

}  // namespace warmstone
