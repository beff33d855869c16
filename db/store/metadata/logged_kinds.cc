#include "db/store/metadata/logged_kinds.h"

#include <rocksdb/db.h>
#include <rocksdb/wal_filter.h>
#include <rocksdb/write_batch.h>

#include <memory>
#include <vector>

#include "db/rocks/compat.h"
#include "db/rocks/host/background_env.h"
#include "db/store/metadata/read_only_file_system.h"

namespace warmstone {
namespace {

// WriteBatch::HasMerge() and its like abort on a TransactionDB's batches, where RocksDB has
// assertions.
class BatchKinds final : public rocksdb::WriteBatch::Handler {
 public:
  using Slice = rocksdb::Slice;
  using Status = rocksdb::Status;

  explicit BatchKinds(LoggedKinds& kinds) : kinds_(kinds) {}

  Status MergeCF(uint32_t /*table*/, const Slice& /*key*/, const Slice& /*operand*/) override {
    return Note(kinds_.merges);
  }
  Status MarkBeginPrepare(bool /*unprepared*/) override { return Note(kinds_.two_phase_commits); }
  Status MarkCommit(const Slice& /*name*/) override { return Note(kinds_.two_phase_commits); }

  Status MarkEndPrepare(const Slice& /*name*/) override { return {}; }
  Status MarkRollback(const Slice& /*name*/) override { return {}; }
  Status MarkNoop(bool /*empty_batch*/) override { return {}; }
  Status PutCF(uint32_t /*table*/, const Slice& /*key*/, const Slice& /*value*/) override {
    return {};
  }
  Status PutEntityCF(uint32_t /*table*/, const Slice& /*key*/, const Slice& /*entity*/) override {
    return {};
  }
  Status DeleteCF(uint32_t /*table*/, const Slice& /*key*/) override { return {}; }
  Status SingleDeleteCF(uint32_t /*table*/, const Slice& /*key*/) override { return {}; }
  Status DeleteRangeCF(uint32_t /*table*/, const Slice& /*begin*/, const Slice& /*end*/) override {
    return {};
  }

 private:
  static Status Note(bool& seen) {
    seen = true;
    return {};
  }

  LoggedKinds& kinds_;
};

class KindNoter final : public rocksdb::WalFilter {
 public:
  const char* Name() const override { return "WarmstoneKindNoter"; }

  WalProcessingOption LogRecord(const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* /*changed*/,
                                bool* /*is_changed*/) const override {
    BatchKinds handler(kinds);
    batch.Iterate(&handler).PermitUncheckedError();
    return WalProcessingOption::kIgnoreCurrentRecord;
  }

  mutable LoggedKinds kinds;
};

}  // namespace

LoggedKinds ReadLoggedKinds(const Directory& directory, const std::string& wal_dir) {
  const std::unique_ptr<rocksdb::Env> env =
      rocksdb::NewCompositeEnv(NewReadOnlyFileSystem(directory.BorrowFileSystem()));
  KindNoter noter;
  rocksdb::Options options;
  options.env = env.get();
  options.wal_dir = wal_dir;
  options.wal_filter = &noter;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords;
  options.allow_2pc = true;  // Or a log would be left out once its other writes are flushed.
  // These take any database, and open few of its table files.
  options.paranoid_checks = false;
  options.track_and_verify_wals_in_manifest = true;
  options.num_levels = 64;
  options.max_open_files = 20;
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  const Result<std::unique_ptr<rocksdb::DB>> db =
      OpenRocksDb(OpenAs::kReadOnly, WithoutSharedThreads(options), directory.path(),
                  {{rocksdb::kDefaultColumnFamilyName, options}}, handles);
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    if (db.ok()) (*db)->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  }
  return noter.kinds;
}

}  // namespace warmstone
