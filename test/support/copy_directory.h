#pragma once

#include <filesystem>
#include <string>
#include <system_error>

namespace warmstone {

// Copies a whole directory, with its links as links, and throws if it cannot. The source may be an
// open store's: if a file goes meanwhile, as when its statistics are saved, the copy starts again.
inline void ReplaceWithCopy(const std::string& target, const std::string& source) {
  namespace fs = std::filesystem;
  constexpr int kMostTries = 10;
  std::error_code error;
  for (int tried = 0; tried < kMostTries; ++tried) {
    fs::remove_all(target);
    fs::copy(source, target, fs::copy_options::recursive | fs::copy_options::copy_symlinks, error);
    if (error != std::errc::no_such_file_or_directory) break;
  }
  if (error) throw fs::filesystem_error("cannot copy", source, target, error);
}

}  // namespace warmstone
