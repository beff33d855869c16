#include "test/support/scratch_directory.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace warmstone {

ScratchDirectory::ScratchDirectory() {
  const char* const given = std::getenv("WARMSTONE_SCRATCH");
  const std::filesystem::path root = given != nullptr ? given : WARMSTONE_SCRATCH_ROOT;
  std::filesystem::create_directories(root);
  path_ = std::filesystem::canonical(root) / "XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), path_);
  }
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadWholeFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

void WriteWholeFile(const std::string& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents << std::flush)) throw std::runtime_error("cannot write " + path);
}

}  // namespace warmstone
