#include "cli/report/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "util/errors.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

Status Write(const std::string& path, std::string_view contents, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  file << contents;
  file.close();
  return file.fail() ? ErrnoStatus(path, errno) : Status();
}

}  // namespace

Status CheckWritable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return ErrnoStatus(path, EISDIR);
  if (access(path.c_str(), W_OK) == 0) return {};
  if (errno == ENOENT && access(fs::absolute(path, ignored).parent_path().c_str(), W_OK) == 0) {
    return {};
  }
  return ErrnoStatus(path, errno);
}

Status ReplaceFile(const std::string& path, std::string_view contents) {
  return Write(path, contents, std::ios::trunc);
}

Status AppendToFile(const std::string& path, std::string_view contents) {
  return Write(path, contents, std::ios::app);
}

}  // namespace warmstone
