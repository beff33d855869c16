#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "warmstone/store.h"

namespace warmstone {

Result<Table> OpenOrCreateTable(Store& store, std::string_view name);

// Some tables of a store. Safe from many threads.
class SchemaDatabase {
 public:
  // Creates the tables that are missing. `store` must outlive the result.
  static Result<std::shared_ptr<SchemaDatabase>> Open(Store& store,
                                                      std::span<const std::string_view> tables,
                                                      Durability commits = Durability::kDurable);

  Store& store() const { return store_; }
  Durability commits() const { return commits_; }

  // An unknown name gives a Table that fails every call.
  const Table& table(std::string_view name) const;

 private:
  SchemaDatabase(Store& store, Durability commits) : store_(store), commits_(commits) {}

  Store& store_;
  const Durability commits_;
  std::vector<Table> tables_;
};

}  // namespace warmstone
