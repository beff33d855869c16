#pragma once

#include <rocksdb/env.h>

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Sends Warmstone's lines to the user's function, and to the LOG of each database that has joined.
// Safe from many threads.
class EventLog : public std::enable_shared_from_this<EventLog> {
 public:
  // A LOG that joins later gets the last `kept_lines`.
  EventLog(LogFunction user_log, size_t kept_lines)
      : user_log_(std::move(user_log)), kept_lines_(kept_lines) {}

  // An exception, from the user's function or for want of memory, only loses the line.
  void Write(LogLevel level, std::string_view message);
  // For work that the store can do without.
  void WarnIfFailed(const std::string& consequence, const Status& status) {
    if (!status.ok()) Write(LogLevel::kWarning, consequence + ": " + status.ToString());
  }
  // Write(), as a function that keeps this object alive.
  LogFunction AsFunction();

  // No call of the user's function starts after the first, and none runs after the second.
  void DropUserLog() { calls_user_log_ = false; }
  void AwaitUserLog() { const MutexLock lock(user_mutex_); }

  // Returns a stand-in for `file`, which gets the lines until the stand-in is closed or destroyed,
  // and then `last_line()`, if there is one.
  std::shared_ptr<rocksdb::Logger> Join(const std::shared_ptr<rocksdb::Logger>& file,
                                        std::function<std::string()> last_line = {});

  std::vector<std::string> RecentLines() const;

 private:
  class File;

  const LogFunction user_log_;
  const size_t kept_lines_;
  std::atomic<bool> calls_user_log_ = true;
  Mutex user_mutex_;  // Held around the user's function.
  mutable Mutex mutex_;
  std::deque<std::pair<LogLevel, std::string>> recent_ GUARDED_BY(mutex_);
  std::vector<rocksdb::Logger*> files_ GUARDED_BY(mutex_);
};

// Keeps RocksDB from starting a LOG, for those who must not write in the directory.
std::shared_ptr<rocksdb::Logger> NewSilentLogger();

}  // namespace warmstone
