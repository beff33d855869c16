// What tells a store from a copy of its directory that has kept the links. The file OWNER, in each
// site, has the path and inode of the store's directory, and a generation:
//
//   warmstone site 1
//   owner /data/store 1835011 7
//   end
//
// The store raises its generation as it opens, as it closes and after a move or a bulk load: first
// in its own file WARMSTONE.generation, and then in its sites. So a directory that is behind a site
// is a copy.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "db/store/metadata/directory.h"

namespace warmstone {

inline constexpr std::string_view kOwnerFile = "OWNER";
inline constexpr std::string_view kWalDirOwnerFile = "WARMSTONE.owner";
inline constexpr std::string_view kGenerationFile = "WARMSTONE.generation";

struct SiteOwner {
  std::string path;
  uint64_t inode = 0;
  uint64_t generation = 0;
};

// The store in `home`, as it is now.
Result<SiteOwner> DescribeOwner(const Directory& home);
Status RaiseGeneration(const Directory& home);

Result<SiteOwner> ReadOwner(const Directory& site, std::string_view name = kOwnerFile);
Status WriteOwner(const Directory& site, const SiteOwner& owner,
                  std::string_view name = kOwnerFile);

}  // namespace warmstone
