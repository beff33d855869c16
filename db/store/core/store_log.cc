#include "db/store/core/store_log.h"

#include <rocksdb/env.h>

#include <cstdarg>

#include "db/rocks/log.h"
#include "util/guard.h"

namespace warmstone {
namespace {

constexpr size_t kMaxWaitingLines = 256;

class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

}  // namespace

void StoreLog::Write(LogLevel level, std::string_view message) {
  if (user_log_ && calls_user_log_) IgnoringExceptions([&] { user_log_(level, message); });
  const MutexLock lock(mutex_);
  IgnoringExceptions([&] {
    if (file_ != nullptr) {
      WriteToLog(*file_, level, message);
    } else if (waiting_.size() < kMaxWaitingLines) {
      waiting_.emplace_back(level, message);
    }
  });
}

void StoreLog::SetFile(std::shared_ptr<rocksdb::Logger> file) {
  const MutexLock lock(mutex_);
  file_ = std::move(file);
  if (file_ == nullptr) return;
  for (const auto& [level, message] : waiting_) WriteToLog(*file_, level, message);
  waiting_.clear();
}

std::shared_ptr<rocksdb::Logger> NewSilentLogger() { return std::make_shared<SilentLogger>(); }

}  // namespace warmstone
