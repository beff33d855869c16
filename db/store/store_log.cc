#include "db/store/store_log.h"

#include <rocksdb/env.h>

#include <cstdarg>

namespace warmstone {
namespace {

constexpr size_t kMaxWaitingLines = 256;

class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

void WriteToFile(rocksdb::Logger& file, LogLevel level, const std::string& message) {
  rocksdb::InfoLogLevel file_level = rocksdb::INFO_LEVEL;
  if (level == LogLevel::kWarning) file_level = rocksdb::WARN_LEVEL;
  if (level == LogLevel::kError) file_level = rocksdb::ERROR_LEVEL;
  rocksdb::Log(file_level, &file, "[warmstone] %s", message.c_str());
  file.Flush();
}

}  // namespace

void StoreLog::Write(LogLevel level, std::string_view message) {
  if (user_log_) user_log_(level, message);
  const std::lock_guard lock(mutex_);
  if (file_ != nullptr) {
    WriteToFile(*file_, level, std::string(message));
  } else if (waiting_.size() < kMaxWaitingLines) {
    waiting_.emplace_back(level, message);
  }
}

void StoreLog::SetFile(std::shared_ptr<rocksdb::Logger> file) {
  const std::lock_guard lock(mutex_);
  file_ = std::move(file);
  if (file_ == nullptr) return;
  for (const auto& [level, message] : waiting_) WriteToFile(*file_, level, message);
  waiting_.clear();
}

std::shared_ptr<rocksdb::Logger> NewSilentLogger() { return std::make_shared<SilentLogger>(); }

}  // namespace warmstone
