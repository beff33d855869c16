// Whose a store's new files are, and who else may read them. Both follow the store itself, and not
// the user or the umask of the process that happens to make them.
#pragma once

#include <sys/types.h>

#include <string>

#include "device/file_io.h"
#include "warmstone/status.h"

namespace warmstone {

struct Permissions {
  static constexpr mode_t kWidestMode = 0644;

  uid_t owner = 0;
  gid_t group = 0;
  mode_t mode = kWidestMode;  // Of a file. A directory can be entered by whoever can read.

  // The same for another group, which gets no more than everybody.
  Permissions WithGroup(gid_t other_group) const;
};

struct StorePermissions {
  // For a file in the store's directory: like the files that are there.
  Permissions inside;
  // For one that lacks the cover of that directory and of those above it: readable only by those
  // who can read the store.
  Permissions outside;
};

// `directory` is canonical, and may be empty of files.
Result<StorePermissions> ReadPermissions(const std::string& directory);

// These two are never more open than `permissions`, at any moment. They fail with kAlreadyExists if
// the name is taken, even by a link. What a process has no right to give away stays its own.
Result<Descriptor> CreateFileWith(const std::string& path, const Permissions& permissions);
Status CreateDirectoryWith(const std::string& path, const Permissions& permissions);

// For a link, file or directory that this process has made by other means. It follows no link, and
// passes over whatever is missing, somebody else's or shared.
Status GiveToOwner(const std::string& path, const Permissions& permissions);
// Takes from a directory the rights that `permissions` does not give, if this process may.
void NarrowDirectory(const std::string& path, const Permissions& permissions);

}  // namespace warmstone
