#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "warmstone/status.h"

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

struct LiveFile {
  std::string table;
  uint64_t bytes = 0;
};

// By path.
using LiveFiles = std::map<std::string, LiveFile>;

// The table and blob files that the MANIFEST in `path` names now, whatever state they are in. It
// changes nothing, and may run beside a writer.
Result<LiveFiles> ListLiveFiles(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                const std::string& path);

}  // namespace warmstone
