#pragma once

#include <rocksdb/file_system.h>

#include <functional>
#include <memory>
#include <string>

#include "warmstone/operations.h"

namespace warmstone {

// See Store::Check(). It takes the list of files from the MANIFEST on `disk`, or from a backup's
// inventory, and so needs no open database. `path` is absolute. A failure of `check_open`, which is
// called often, ends it.
Result<CheckResult> CheckTableFiles(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                    const std::string& path, const ProgressFunction& progress,
                                    const std::function<Status()>& check_open);

}  // namespace warmstone
