#include "db/attach/tier_adapters.h"

#include <rocksdb/env.h>

#include <utility>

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

class TierEnv final : public rocksdb::EnvWrapper {
 public:
  TierEnv(rocksdb::Env* target, std::shared_ptr<AttachedFileSystem> files)
      : EnvWrapper(target), files_(std::move(files)) {
    file_system_ = files_;
    system_clock_ = target->GetSystemClock();
  }

  rocksdb::Status ValidateOptions(const rocksdb::DBOptions& database,
                                  const rocksdb::ColumnFamilyOptions& family) const override {
    const rocksdb::Status status = files_->ValidateOptions(database, family);
    return status.ok() ? EnvWrapper::ValidateOptions(database, family) : status;
  }

  rocksdb::Status NewLogger(const std::string& path,
                            std::shared_ptr<rocksdb::Logger>* file) override {
    rocksdb::Status status = EnvWrapper::NewLogger(path, file);
    if (status.ok()) files_->JoinLog(*file);
    return status;
  }

  rocksdb::Status LockFile(const std::string& path, rocksdb::FileLock** lock) override {
    return files_->LockFile(path, {}, lock, nullptr);
  }
  rocksdb::Status UnlockFile(rocksdb::FileLock* lock) override {
    return files_->UnlockFile(lock, {}, nullptr);
  }

 private:
  const std::shared_ptr<AttachedFileSystem> files_;
};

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
  if (!status.ok() || !caches_ || !caches_->saver() || !path.ends_with("/LOCK")) return status;
  const std::string directory = CanonicalPath(path.substr(0, path.rfind('/')));
  caches_->ResumeSample(directory);
  caches_->saver()->Begin(directory);
  const MutexLock guard(mutex_);
  locked_directories_[*lock] = directory;
  return status;
}

IOStatus AttachedFileSystem::UnlockFile(rocksdb::FileLock* lock, const IOOptions& options,
                                        IODebugContext* debug) {
  MutexLock guard(mutex_);
  const auto locked = locked_directories_.extract(lock);
  guard.unlock();
  if (locked) caches_->saver()->End(locked.mapped(), std::nullopt);
  return target_->UnlockFile(lock, options, debug);
}

void AttachedFileSystem::JoinLog(std::shared_ptr<rocksdb::Logger>& file) const {
  if (!caches_ || caches_->flash() == nullptr || file == nullptr) return;
  file = log_->Join(file, [flash = caches_->flash()] { return Summarize(flash->GetStatistics()); });
}

std::shared_ptr<rocksdb::Env> NewTierEnv(const internal::FlashTierState& tier,
                                         rocksdb::Env* target) {
  auto files = std::make_shared<AttachedFileSystem>();
  files->Connect(tier, target->GetFileSystem());
  return std::make_shared<TierEnv>(target, std::move(files));
}

TierVictimCache::TierVictimCache(std::shared_ptr<internal::FlashTierState> tier) {
  Connect(std::move(tier));
}

void TierVictimCache::Connect(std::shared_ptr<internal::FlashTierState> tier) {
  tier_ = std::move(tier);
  VictimCache::Connect(tier_->caches);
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
