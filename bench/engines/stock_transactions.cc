#include "bench/engines/stock_transactions.h"

#include <rocksdb/utilities/optimistic_transaction_db.h>
#include <rocksdb/utilities/transaction_db.h>

#include <utility>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "util/errors.h"

namespace warmstone {
namespace {

template <typename Layer>
StockDatabase WithTransactions(Layer* db) {
  return {std::unique_ptr<rocksdb::DB>(db),
          [db](const rocksdb::WriteOptions& options, rocksdb::Transaction* former) {
            return db->BeginTransaction(options, {}, former);
          }};
}

}  // namespace

Result<StockDatabase> OpenStockDatabase(
    Peer peer, const rocksdb::DBOptions& options, const std::string& directory,
    const std::vector<rocksdb::ColumnFamilyDescriptor>& families,
    std::vector<rocksdb::ColumnFamilyHandle*>& handles) {
  if (peer == Peer::kTransactionDb) {
    rocksdb::TransactionDB* db = nullptr;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(rocksdb::TransactionDB::Open(options, {}, directory, families, &handles, &db)));
    return WithTransactions(db);
  }
  if (peer == Peer::kOptimisticTransactionDb) {
    rocksdb::OptimisticTransactionDB* db = nullptr;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
        rocksdb::OptimisticTransactionDB::Open(options, directory, families, &handles, &db)));
    return WithTransactions(db);
  }
  WARMSTONE_ASSIGN_OR_RETURN(std::unique_ptr<rocksdb::DB> db,
                             OpenRocksDb(OpenAs::kPrimary, options, directory, families, handles));
  return StockDatabase{std::move(db)};
}

}  // namespace warmstone
