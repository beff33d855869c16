#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "db/store/metadata/directory.h"

namespace warmstone {

// Asked before each read of a copy, with its size. The copy ends with the first failure.
using Interruption = std::function<Status(uint64_t bytes)>;

// A file's checksum, as backups store it: each piece is hashed with the hash so far as its seed.
class FileChecksum {
 public:
  static constexpr uint64_t kPieceBytes = uint64_t{1} << 20;

  // Takes the file in order, in whole pieces but for its end.
  void Add(std::string_view bytes);
  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0;
};

struct FileIn {
  rocksdb::FileSystem& file_system;
  std::string path;
};

// Copies the first `bytes` of a file to a new one, past the flash tier, and syncs that but not its
// directory. Returns a checksum, which may be stored. A shorter file is kCorruption. A failure may
// leave part of the copy. A blob file keeps its time of modification, by which backups know it.
Result<uint64_t> CopyFile(const FileIn& from, const FileIn& to, uint64_t bytes,
                          const Interruption& interruption = {});
// The same, for a file whose checksum nobody knows. Fails with kCorruption if the copy of a table
// or blob file is damaged, or if any other file does not read the same again.
Result<uint64_t> CopyAndVerify(const FileIn& from, const FileIn& to, uint64_t bytes,
                               const Interruption& interruption);
// What CopyFile() gives for a file with these contents.
uint64_t ChecksumOf(std::string_view contents);
// Reads a table file as opening it does, and then its other blocks. A failure names the file, and
// is kCorruption for damage. `largest_sequence` is the MANIFEST's: a bulk-loaded file has a place
// for it that no checksum covers.
Status VerifyTableFile(rocksdb::FileSystem& file_system, const std::string& path,
                       std::optional<uint64_t> largest_sequence = {}, bool every_block = true);

}  // namespace warmstone
