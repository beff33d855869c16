#include "db/rocks/compat.h"

#include <utility>

#include "db/rocks/status.h"

namespace warmstone {

Status ResumeRocksDb(rocksdb::DB& db) {
#if WARMSTONE_ROCKSDB_AT_LEAST(9, 0)
  return FromRocksDb(db.Resume());
#else
  // It asserts that a failed MANIFEST write has stopped deletions, which one for a new or dropped
  // column family does not.
  db.DisableFileDeletions().PermitUncheckedError();
  const rocksdb::Status status = db.Resume();
  db.EnableFileDeletions(/*force=*/false).PermitUncheckedError();
  return FromRocksDb(status);
#endif
}

void AllowFileDeletions(rocksdb::DB& db) {
#if WARMSTONE_ROCKSDB_AT_LEAST(9, 0)
  db.EnableFileDeletions().PermitUncheckedError();
#else
  db.EnableFileDeletions(/*force=*/false).PermitUncheckedError();
#endif
}

Result<std::unique_ptr<rocksdb::DB>> OpenRocksDb(
    OpenAs role, const rocksdb::DBOptions& options, const std::string& directory,
    const std::vector<rocksdb::ColumnFamilyDescriptor>& families,
    std::vector<rocksdb::ColumnFamilyHandle*>& handles) {
#if WARMSTONE_ROCKSDB_AT_LEAST(10, 0)
  std::unique_ptr<rocksdb::DB> db;
#else
  rocksdb::DB* db = nullptr;
#endif
  const rocksdb::Status status =
      role == OpenAs::kPrimary ? rocksdb::DB::Open(options, directory, families, &handles, &db)
      : role == OpenAs::kReadOnly
          ? rocksdb::DB::OpenForReadOnly(options, directory, families, &handles, &db)
          : rocksdb::DB::OpenAsSecondary(options, directory, directory, families, &handles, &db);
  if (!status.ok()) return FromRocksDb(status);
  return std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
}

}  // namespace warmstone
