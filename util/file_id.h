#pragma once

#include <sys/stat.h>

#include <optional>

namespace warmstone {

// Which file a descriptor or a path leads to. A signal handler may ask.
struct FileId {
  static FileId Of(const struct stat& file) { return {file.st_dev, file.st_ino}; }
  // None if the descriptor is closed.
  static std::optional<FileId> Of(int descriptor) {
    struct stat file {};
    return ::fstat(descriptor, &file) == 0 ? std::optional(Of(file)) : std::nullopt;
  }
  bool operator==(const FileId&) const = default;

  dev_t device = 0;
  ino_t inode = 0;
};

}  // namespace warmstone
