#include "util/path.h"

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

}  // namespace warmstone
