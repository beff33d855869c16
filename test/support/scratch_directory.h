#pragma once

#include <string>
#include <string_view>

namespace warmstone {

// A new, empty directory that is removed with all it holds. It lies under $WARMSTONE_SCRATCH, or
// else in the build directory, because /tmp is often a file system without direct I/O.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  const std::string& path() const { return path_; }
  // The path of `name` inside the directory. Nothing is created.
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

// Both throw, and so fail the test, on an error.
std::string ReadWholeFile(const std::string& path);
void WriteWholeFile(const std::string& path, std::string_view contents);

}  // namespace warmstone
