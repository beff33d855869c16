#pragma once

#include <functional>
#include <string>

#include "db/metadata/directory.h"

namespace warmstone {

// Has `fill` write a database, CURRENT last, into a directory that is missing or empty, or else
// fails with kAlreadyExists. It holds the lock meanwhile, and after a failure deletes all again.
Status WriteNewStore(rocksdb::FileSystem& file_system, const std::string& directory,
                     const std::function<Status(const Directory&)>& fill);

}  // namespace warmstone
