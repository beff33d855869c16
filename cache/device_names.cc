#include "cache/device_names.h"

#include <algorithm>
#include <filesystem>

#include "util/path.h"
#include "util/text.h"

namespace warmstone {

DeviceNames::Name DeviceNames::Name::Of(const std::string& path) {
  Name name{.given = path, .resolved = CanonicalPath(path)};
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(path, error).string();
  name.lasting = std::filesystem::is_block_file(absolute, error) ? absolute : name.resolved;
  return name;
}

Status DeviceNames::Name::Explain(const Status& failure) const {
  const std::string& message = failure.message();
  if (message.find(resolved) == std::string::npos || message.find(given) != std::string::npos) {
    return failure;
  }
  return {failure.code(), message + " (the flash path was given as " + Quote(given) + ")"};
}

std::string DeviceNames::Resolve(const std::string& path) const {
  if (path.empty() || path.find('\0') != std::string::npos) return path;
  const auto tidy = [](const std::string& spelling) {
    return (std::filesystem::path(spelling) / "").lexically_normal();
  };
  {
    const MutexLock lock(mutex_);
    for (const Name& name : names_) {
      if (name.resolved == path || tidy(name.given) == tidy(path)) return name.resolved;
    }
  }
  return CanonicalPath(path);
}

DeviceNames::Name DeviceNames::Find(const std::string& resolved) const {
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(names_, resolved, &Name::resolved);
  return found != names_.end() ? *found : Name{resolved, resolved, resolved};
}

}  // namespace warmstone
