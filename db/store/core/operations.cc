// What an operator does to an open store: warming, checking, and changing its flash.

#include <rocksdb/db.h>

#include "cache/flash_cache.h"
#include "db/rocks/adapter/warming.h"
#include "db/store/core/check.h"
#include "db/store/core/store_state.h"
#include "db/store/metadata/flash_record.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

Status OpenedWithoutFlash() {
  return {StatusCode::kNotSupported,
          "the store was opened without flash, and must be opened again to get any"};
}

// A table's pass is held only for a moment, or a follower could not catch up meanwhile.
template <typename Call>
Status WithTable(TableState& table, const Call& call) {
  const Gate::Pass pass = table.gate.Enter();
  if (!pass) return table.Refusal();
  call();
  return {};
}

}  // namespace

Result<WarmResult> StoreState::Warm(TableState& table, const WarmOptions& options) {
  const std::optional<BlockLayer> layer = FindBlockLayer(*rocksdb_options_.env->GetFileSystem());
  if (!layer) return CannotWarm(flash_.get());

  // What is in the write buffer now would be in a cold file after a restart.
  uint64_t buffered_entries = 0;
  WARMSTONE_RETURN_IF_ERROR(WithTable(table, [&] {
    for (const std::string& property : {rocksdb::DB::Properties::kNumEntriesActiveMemTable,
                                        rocksdb::DB::Properties::kNumEntriesImmMemTables}) {
      uint64_t entries = 0;
      if (table.db->GetIntProperty(table.family.get(), property, &entries)) {
        buffered_entries += entries;
      }
    }
  }));
  if (writer_ != nullptr && buffered_entries > 0 && table.flash_policy != CachePolicy::kNone) {
    WARMSTONE_RETURN_IF_ERROR(Flush());
  }

  const auto list_files = [&](rocksdb::ColumnFamilyMetaData& files) {
    return WithTable(table, [&] { table.db->GetColumnFamilyMetaData(table.family.get(), &files); });
  };
  const auto check_open = [&] {
    return gate_.closed() || table.dropped ? table.Refusal() : Status();
  };
  return WarmRange(*layer, {rocksdb_options_, list_files, check_open}, options);
}

Result<CheckResult> StoreState::Check(const ProgressFunction& progress) {
  return CheckTableFiles(blocks_->PastFlash(file_system_), directory_.path(), progress,
                         [this] { return gate_.closed() ? StoreClosed() : Status(); });
}

Status StoreState::ChangeFlash(const std::function<Status(FlashCache&)>& change) {
  if (flash_ == nullptr) return OpenedWithoutFlash();
  const MutexLock lock(flash_change_mutex_);
  WARMSTONE_RETURN_IF_ERROR(change(*flash_));
  // Whether a placed table is cached depends on where the flash is.
  catalog_.ApplyOptionsAgain([this] { placement_.SetFlash(flash_->devices()); });
  if (rows_ != nullptr) rows_->RequestCheckpoint();
  if (writer_ != nullptr) RecordFlash(/*replace=*/true);
  return {};
}

// The record is only a hint, so this fails nothing.
void StoreState::RecordFlash(bool replace) {
  if (!replace && !directory_.Lacks(kFlashRecordFile)) return;
  const Status status =
      WriteFlashRecord(directory_, flash_ != nullptr ? flash_->OptionsToReopen() : FlashOptions());
  if (status.ok()) return;
  static_cast<void>(directory_.Delete(kFlashRecordFile));  // It may name a dropped device.
  log_.Write(LogLevel::kWarning, "the store's flash is not on record: " + status.ToString());
}

}  // namespace warmstone::internal
