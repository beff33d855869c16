#pragma once

#include <rocksdb/env.h>

#include <string_view>

#include "warmstone/flash_options.h"

namespace warmstone {

// Adds one of Warmstone's lines to a database's LOG.
inline void WriteToLog(rocksdb::Logger& file, LogLevel level, std::string_view message) {
  rocksdb::InfoLogLevel file_level = rocksdb::INFO_LEVEL;
  if (level == LogLevel::kWarning) file_level = rocksdb::WARN_LEVEL;
  if (level == LogLevel::kError) file_level = rocksdb::ERROR_LEVEL;
  rocksdb::Log(file_level, &file, "[warmstone] %.*s", static_cast<int>(message.size()),
               message.data());
  file.Flush();
}

}  // namespace warmstone
