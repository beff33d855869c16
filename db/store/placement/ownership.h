// What tells a store from a copy of its directory that has kept the links. The file OWNER, in each
// placement directory, has the path and inode of the store's directory, and a generation:
//
//   warmstone site 1
//   owner /data/store 1835011 7
//   end
//
// The store raises its generation as it opens, as it closes and after a move or a bulk load: first
// in its own file WARMSTONE.generation, and then in its placement directories. So a directory that
// is behind a placement directory is a copy.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "db/store/metadata/directory.h"

namespace warmstone {

struct DirectoryOwner {
  std::string path;
  uint64_t inode = 0;
  uint64_t generation = 0;
};

// The store in `home`, as it is now.
Result<DirectoryOwner> DescribeOwner(const Directory& home);
Status RaiseGeneration(const Directory& home);

Result<DirectoryOwner> ReadOwner(const Directory& placed, std::string_view name = kOwnerFile);
// Has the file `name` in `placed` describe the store in `home`, as it is now.
Status WriteOwner(const Directory& home, const Directory& placed, std::string_view name);

}  // namespace warmstone
