#pragma once

#include "db/store/metadata/directory.h"
#include "warmstone/options.h"

namespace warmstone {

// As Store::Restore(). Null stands for the machine's own file system.
Status RestoreStore(const std::string& backup, const std::string& directory,
                    const RestoreOptions& options, std::shared_ptr<rocksdb::FileSystem> disk);

}  // namespace warmstone
