#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Asked between pieces of long work, which ends with the first failure that this returns.
using Interruption = std::function<Status()>;

// Copies the first `bytes` of a file to a new one, past the flash tier, and syncs that but not its
// directory. Returns a checksum, which may be stored. A shorter file is kCorruption. A failure may
// leave part of the copy.
Result<uint64_t> CopyFile(rocksdb::FileSystem& file_system, const std::string& from,
                          const std::string& to, uint64_t bytes,
                          const Interruption& interruption = {});
// The same, for a file whose checksum nobody knows. Fails with kCorruption if a table file's copy
// has a damaged block, or if any other file does not read the same again.
Result<uint64_t> CopyAndVerify(rocksdb::FileSystem& file_system, const std::string& from,
                               const std::string& to, uint64_t bytes,
                               const Interruption& interruption);
// What CopyFile() gives for a file with these contents.
uint64_t ChecksumOf(std::string_view contents);

}  // namespace warmstone
