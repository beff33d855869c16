#include "db/attach/tier_adapters.h"

#include <rocksdb/env.h>

#include <utility>

#include "cache/flash_cache.h"
#include "db/advisor/saved_sample.h"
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
  TierEnv(rocksdb::Env* target, std::shared_ptr<TierFileSystem> files)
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
  const std::shared_ptr<TierFileSystem> files_;
};

}  // namespace

Status CheckDatabaseOptions(const rocksdb::DBOptions& options, FlashMode mode) {
  if (options.allow_mmap_reads) {
    return {StatusCode::kNotSupported, "allow_mmap_reads would hide reads from the flash tier"};
  }
  return mode == FlashMode::kVictim ? CheckNotEncrypted(*options.env->GetFileSystem()) : Status();
}

void TierFileSystem::Connect(const internal::FlashTierState& tier,
                             std::shared_ptr<FileSystem> target) {
  target_ = std::move(target);
  mode_ = tier.options().mode;
  saver_ = tier.saver();
  sampler_ = tier.sampler();
  if (tier.flash() == nullptr) return;
  log_ = tier.log();
  summary_ = [flash = tier.flash()] { return Summarize(flash->GetStatistics()); };
}

rocksdb::Status TierFileSystem::ValidateOptions(const rocksdb::DBOptions& database,
                                                const rocksdb::ColumnFamilyOptions& family) const {
  const Status status = CheckDatabaseOptions(database, mode_);
  if (!status.ok()) return ToRocksDb(status);
  return FileSystemWrapper::ValidateOptions(database, family);
}

rocksdb::IOStatus TierFileSystem::NewLogger(const std::string& path,
                                            const rocksdb::IOOptions& options,
                                            std::shared_ptr<rocksdb::Logger>* file,
                                            rocksdb::IODebugContext* debug) {
  rocksdb::IOStatus status = target_->NewLogger(path, options, file, debug);
  if (status.ok()) JoinLog(*file);
  return status;
}

// Only a writer takes the lock, and it is the one sign of it that a file system gets.
rocksdb::IOStatus TierFileSystem::LockFile(const std::string& path,
                                           const rocksdb::IOOptions& options,
                                           rocksdb::FileLock** lock,
                                           rocksdb::IODebugContext* debug) {
  rocksdb::IOStatus status = target_->LockFile(path, options, lock, debug);
  if (!status.ok() || saver_ == nullptr || !path.ends_with("/LOCK")) return status;
  const std::string directory = CanonicalPath(path.substr(0, path.rfind('/')));
  ResumeSavedSample(*sampler_, directory);
  saver_->Begin(directory);
  const MutexLock guard(mutex_);
  locked_directories_[*lock] = directory;
  return status;
}

rocksdb::IOStatus TierFileSystem::UnlockFile(rocksdb::FileLock* lock,
                                             const rocksdb::IOOptions& options,
                                             rocksdb::IODebugContext* debug) {
  MutexLock guard(mutex_);
  const auto locked = locked_directories_.extract(lock);
  guard.unlock();
  if (locked) saver_->End(locked.mapped(), std::nullopt);
  return target_->UnlockFile(lock, options, debug);
}

void TierFileSystem::JoinLog(std::shared_ptr<rocksdb::Logger>& file) const {
  if (log_ != nullptr && file != nullptr) file = log_->Join(file, summary_);
}

std::shared_ptr<rocksdb::Env> NewTierEnv(const internal::FlashTierState& tier,
                                         rocksdb::Env* target) {
  auto files = std::make_shared<TierFileSystem>();
  files->Connect(tier, target->GetFileSystem());
  return std::make_shared<TierEnv>(target, std::move(files));
}

TierVictimCache::TierVictimCache(std::shared_ptr<internal::FlashTierState> tier) {
  Connect(std::move(tier));
}

void TierVictimCache::Connect(std::shared_ptr<internal::FlashTierState> tier) {
  tier_ = std::move(tier);
  SampleInto(tier_->sampler());
  VictimCache::Connect(tier_->flash(), [log = tier_->log()](LogLevel level, std::string_view line) {
    log->Write(level, line);
  });
}

std::string TierVictimCache::GetPrintableOptions() const {
  if (tier_ == nullptr || tier_->flash() == nullptr) return "    [warmstone] no flash\n";
  std::string text = "    [warmstone] " + Summarize(tier_->flash()->GetStatistics()) + "\n";
  for (const std::string& line : tier_->log()->RecentLines()) {
    text += "    [warmstone] " + line + "\n";
  }
  return text;
}

}  // namespace warmstone
