#include "db/attach/tier_log.h"

#include <rocksdb/env.h>

#include <cstdarg>

#include "db/rocks/log.h"
#include "util/guard.h"

namespace warmstone {
namespace {

constexpr size_t kMaxRecentLines = 32;

}  // namespace

// RocksDB closes a LOG while others may still hold it, and writing to a closed one is undefined.
class TierLog::File final : public rocksdb::Logger {
 public:
  File(std::shared_ptr<TierLog> log, std::shared_ptr<rocksdb::Logger> target,
       std::function<std::string()> last_line)
      : Logger(target->GetInfoLogLevel()),
        log_(std::move(log)),
        target_(std::move(target)),
        last_line_(std::move(last_line)) {}
  ~File() override { Leave(); }

  void Logv(const char* format, va_list arguments) override { target_->Logv(format, arguments); }
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    target_->Logv(level, format, arguments);
  }
  void LogHeader(const char* format, va_list arguments) override {
    target_->LogHeader(format, arguments);
  }
  void Flush() override { target_->Flush(); }
  size_t GetLogFileSize() const override { return target_->GetLogFileSize(); }
  void SetInfoLogLevel(rocksdb::InfoLogLevel level) override {
    Logger::SetInfoLogLevel(level);
    target_->SetInfoLogLevel(level);
  }

 private:
  rocksdb::Status CloseImpl() override {
    Leave();
    return target_->Close();
  }

  void Leave() {
    const std::string line = last_line_();
    const MutexLock lock(log_->mutex_);
    if (std::erase(log_->files_, target_.get()) > 0) WriteToLog(*target_, LogLevel::kInfo, line);
  }

  const std::shared_ptr<TierLog> log_;
  const std::shared_ptr<rocksdb::Logger> target_;
  const std::function<std::string()> last_line_;
};

void TierLog::Write(LogLevel level, std::string_view message) {
  const MutexLock lock(mutex_);
  if (user_log_) IgnoringExceptions([&] { user_log_(level, message); });
  if (recent_.size() == kMaxRecentLines) recent_.pop_front();
  recent_.emplace_back(level, message);
  for (rocksdb::Logger* file : files_) WriteToLog(*file, level, message);
}

void TierLog::DropUserLog() {
  const MutexLock lock(mutex_);
  user_log_ = nullptr;
}

std::shared_ptr<rocksdb::Logger> TierLog::Join(std::shared_ptr<rocksdb::Logger> file,
                                               std::function<std::string()> last_line) {
  const MutexLock lock(mutex_);
  for (const auto& [level, message] : recent_) WriteToLog(*file, level, message);
  files_.push_back(file.get());
  return std::make_shared<File>(shared_from_this(), std::move(file), std::move(last_line));
}

std::vector<std::string> TierLog::RecentLines() const {
  const MutexLock lock(mutex_);
  std::vector<std::string> lines;
  lines.reserve(recent_.size());
  for (const auto& [level, message] : recent_) lines.push_back(message);
  return lines;
}

}  // namespace warmstone
