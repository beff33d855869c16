#pragma once

#include <deque>
#include <functional>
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

// Sends a flash tier's lines to the user's function, and to the LOG of every database that uses
// the tier. Safe from many threads.
class TierLog : public std::enable_shared_from_this<TierLog> {
 public:
  explicit TierLog(LogFunction user_log) : user_log_(std::move(user_log)) {}

  void Write(LogLevel level, std::string_view message);
  // No call of the user's function runs or starts after this.
  void DropUserLog();

  // Returns a stand-in for `file`, which also gets the recent lines, those to come and, when it is
  // closed, `last_line()`.
  std::shared_ptr<rocksdb::Logger> Join(std::shared_ptr<rocksdb::Logger> file,
                                        std::function<std::string()> last_line);
  std::vector<std::string> RecentLines() const;

 private:
  class File;

  mutable Mutex mutex_;
  LogFunction user_log_;
  std::deque<std::pair<LogLevel, std::string>> recent_;
  std::vector<rocksdb::Logger*> files_;  // Each is taken out before it is closed.
};

}  // namespace warmstone
