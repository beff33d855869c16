#include "util/path.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

namespace warmstone {

std::string CanonicalPath(const std::string& path) {
  std::error_code error;
  std::filesystem::path canonical = std::filesystem::absolute(path, error);
  if (!error) canonical = std::filesystem::weakly_canonical(canonical, error);
  if (error) return path;
  return (canonical.has_filename() ? canonical : canonical.parent_path()).string();
}

bool IsWithin(const std::string& path, const std::string& directory) {
  return (path + "/").starts_with(CanonicalPath(directory) + "/");
}

std::string ParentOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(slash == path.npos ? "" : path.substr(0, std::max<size_t>(slash, 1)));
}

std::string LeafOf(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

}  // namespace warmstone
