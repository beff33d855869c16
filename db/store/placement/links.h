// Symbolic links, for which RocksDB's FileSystem has no calls.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/metadata/directory.h"
#include "util/path.h"

namespace warmstone {

struct Link {
  std::string name;
  std::string target;
  // It has a second name, as when RocksDB's checkpoint has made a hard link to it.
  bool shared = false;
};

// None if there is no such link.
std::optional<Link> ReadLink(const Directory& directory, std::string_view name);
Result<std::vector<Link>> ListLinks(const Directory& directory);

// Atomically, in place of whatever has that name. It is durable once the directory is synced.
Status PutLink(const Directory& directory, std::string_view name, const std::string& target);

// Sixteen hexadecimal digits, never the same twice.
std::string NewToken();

// A name never used before, for something that the next open deletes unless it has been renamed.
inline std::string NewDraftName() { return std::string(kDraftPrefix) + NewToken(); }
inline bool IsDraftName(std::string_view name) { return name.starts_with(kDraftPrefix); }

}  // namespace warmstone
