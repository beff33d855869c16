#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace rocksdb {
class Logger;
}  // namespace rocksdb

namespace warmstone {

// Sends Warmstone's lines to the user's function and to RocksDB's LOG. Safe from many threads.
class StoreLog {
 public:
  explicit StoreLog(LogFunction user_log) : user_log_(std::move(user_log)) {}

  // An exception, from the user's function or for want of memory, only loses the line.
  void Write(LogLevel level, std::string_view message);
  // Hands `file` the lines written so far, and those to come. Null lets go of the file.
  void SetFile(std::shared_ptr<rocksdb::Logger> file);
  // For a store that outlives what the user's function refers to.
  void DropUserLog() { calls_user_log_ = false; }

 private:
  const LogFunction user_log_;
  std::atomic<bool> calls_user_log_ = true;
  Mutex mutex_;
  std::shared_ptr<rocksdb::Logger> file_;
  std::vector<std::pair<LogLevel, std::string>> waiting_;
};

// Keeps RocksDB from starting a LOG, for those who must not write in the directory.
std::shared_ptr<rocksdb::Logger> NewSilentLogger();

}  // namespace warmstone
