#include "db/attach/tier_adapters.h"

#include <utility>

#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/status.h"
#include "util/path.h"
#include "util/units.h"

namespace warmstone {
namespace {

std::string Summarize(const FlashStatistics& flash) {
  return "flash so far: " + std::to_string(flash.hits) + " hits, " + std::to_string(flash.misses) +
         " misses, " + std::to_string(flash.entries) + " entries, " +
         FormatSize(flash.bytes_written) + " written, " + std::to_string(flash.io_errors) +
         " I/O errors";
}

}  // namespace

Status CheckDatabaseOptions(const rocksdb::DBOptions& options, FlashMode mode) {
  if (options.allow_mmap_reads) {
    return {StatusCode::kNotSupported, "allow_mmap_reads would hide reads from the flash tier"};
  }
  return mode == FlashMode::kVictim ? CheckNotEncrypted(*options.env->GetFileSystem()) : Status();
}

void AttachedFileSystem::Connect(const internal::FlashTierState& tier,
                                 std::shared_ptr<FileSystem> target) {
  target_ = std::move(target);
  caches_ = tier.caches;
  log_ = tier.log;
}

rocksdb::Status AttachedFileSystem::ValidateOptions(
    const rocksdb::DBOptions& database, const rocksdb::ColumnFamilyOptions& family) const {
  const Status status =
      CheckDatabaseOptions(database, caches_ ? caches_->options().mode : FlashMode::kBlocks);
  if (!status.ok()) return ToRocksDb(status);
  return FileSystemWrapper::ValidateOptions(database, family);
}

IOStatus AttachedFileSystem::NewLogger(const std::string& path, const IOOptions& options,
                                       std::shared_ptr<rocksdb::Logger>* file,
                                       IODebugContext* debug) {
  IOStatus status = target_->NewLogger(path, options, file, debug);
  if (status.ok()) JoinLog(*file);
  return status;
}

// Only a writer takes the lock, and it is the one sign of it that a file system gets.
IOStatus AttachedFileSystem::LockFile(const std::string& path, const IOOptions& options,
                                      rocksdb::FileLock** lock, IODebugContext* debug) {
  IOStatus status = target_->LockFile(path, options, lock, debug);
  if (!status.ok() || !caches_ || !path.ends_with("/LOCK")) return status;
  LockedDatabase database(*caches_, ParentOf(path), FindBlockLayer(*target_));
  const MutexLock guard(mutex_);
  locked_.insert_or_assign(*lock, std::move(database));
  return status;
}

IOStatus AttachedFileSystem::UnlockFile(rocksdb::FileLock* lock, const IOOptions& options,
                                        IODebugContext* debug) {
  MutexLock guard(mutex_);
  auto locked = locked_.extract(lock);
  guard.unlock();
  if (locked) locked.mapped().Finish();
  return target_->UnlockFile(lock, options, debug);
}

void AttachedFileSystem::JoinLog(std::shared_ptr<rocksdb::Logger>& file) const {
  if (!caches_ || caches_->flash() == nullptr || file == nullptr) return;
  file = log_->Join(file, [flash = caches_->flash()] { return Summarize(flash->GetStatistics()); });
}

std::string TierVictimCache::GetPrintableOptions() const {
  if (tier_ == nullptr || tier_->caches.flash() == nullptr) return "    [warmstone] no flash\n";
  std::string text = "    [warmstone] " + Summarize(tier_->caches.flash()->GetStatistics()) + "\n";
  for (const std::string& line : tier_->log->RecentLines()) {
    text += "    [warmstone] " + line + "\n";
  }
  return text;
}

}  // namespace warmstone
