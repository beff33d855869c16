#include "db/rocks/log.h"

#include <cstdarg>

#include "util/guard.h"

namespace warmstone {
namespace {

void WriteToLog(rocksdb::Logger& file, LogLevel level, std::string_view message) {
  rocksdb::InfoLogLevel file_level = rocksdb::INFO_LEVEL;
  if (level == LogLevel::kWarning) file_level = rocksdb::WARN_LEVEL;
  if (level == LogLevel::kError) file_level = rocksdb::ERROR_LEVEL;
  rocksdb::Log(file_level, &file, "[warmstone] %.*s", static_cast<int>(message.size()),
               message.data());
  file.Flush();
}

class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

}  // namespace

// RocksDB closes a LOG while others may still hold it, and writing to a closed one is undefined.
class EventLog::File final : public rocksdb::Logger {
 public:
  File(std::shared_ptr<EventLog> log, std::shared_ptr<rocksdb::Logger> target,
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
    const std::string line = last_line_ ? last_line_() : "";
    const MutexLock lock(log_->mutex_);
    if (std::erase(log_->files_, target_.get()) > 0 && !line.empty()) {
      WriteToLog(*target_, LogLevel::kInfo, line);
    }
  }

  const std::shared_ptr<EventLog> log_;
  const std::shared_ptr<rocksdb::Logger> target_;
  const std::function<std::string()> last_line_;
};

void EventLog::Write(LogLevel level, std::string_view message) {
  if (user_log_ && calls_user_log_) {
    const MutexLock lock(user_mutex_);
    if (calls_user_log_) IgnoringExceptions([&] { user_log_(level, message); });
  }
  IgnoringExceptions([&] {
    const MutexLock lock(mutex_);
    for (rocksdb::Logger* file : files_) WriteToLog(*file, level, message);
    if (recent_.size() == kept_lines_) recent_.pop_front();
    recent_.emplace_back(level, message);
  });
}

LogFunction EventLog::AsFunction() { return std::bind_front(&EventLog::Write, shared_from_this()); }

std::shared_ptr<rocksdb::Logger> EventLog::Join(const std::shared_ptr<rocksdb::Logger>& file,
                                                std::function<std::string()> last_line) {
  auto stand_in = std::make_shared<File>(shared_from_this(), file, std::move(last_line));
  const MutexLock lock(mutex_);
  for (const auto& [level, message] : recent_) WriteToLog(*file, level, message);
  files_.push_back(file.get());
  return stand_in;
}

std::vector<std::string> EventLog::RecentLines() const {
  const MutexLock lock(mutex_);
  std::vector<std::string> lines;
  lines.reserve(recent_.size());
  for (const auto& [level, message] : recent_) lines.push_back(message);
  return lines;
}

std::shared_ptr<rocksdb::Logger> NewSilentLogger() { return std::make_shared<SilentLogger>(); }

}  // namespace warmstone
