// RocksDB's two kinds of transactions, with their default options.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/utilities/transaction.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/run/configuration.h"

namespace warmstone {

// Begins a transaction, in the place of `former` unless that is null. Safe from many threads.
using TransactionSource = std::function<rocksdb::Transaction*(const rocksdb::WriteOptions&,
                                                              rocksdb::Transaction* former)>;

struct StockDatabase {
  std::unique_ptr<rocksdb::DB> db;
  TransactionSource begin_transaction{};  // Empty if it has none.
};

// As OpenRocksDb(), with the layer that `peer` names.
Result<StockDatabase> OpenStockDatabase(
    Peer peer, const rocksdb::DBOptions& options, const std::string& directory,
    const std::vector<rocksdb::ColumnFamilyDescriptor>& families,
    std::vector<rocksdb::ColumnFamilyHandle*>& handles);

}  // namespace warmstone
