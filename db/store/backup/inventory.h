// The WARMSTONE.backup file, which lists what a backup must hold:
//
//   warmstone backup 2
//   file 000012.sst 81920 6021537714983241 /mnt/flash
//   file MANIFEST-000005 411 907236401187225
//   file CURRENT 16 4410937262280153
//   checksum 1795402816624470
//   end
//
// After a file's name come its size, its checksum, and the directory in which it was placed, if
// any, escaped as in the WARMSTONE file. The last checksum is of the text without its line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/metadata/directory.h"

namespace warmstone {

struct BackedUpFile {
  std::string name;
  uint64_t bytes = 0;
  uint64_t checksum = 0;  // As CopyFile() gives it.
  std::string directory;
};

// CURRENT comes last.
using Inventory = std::vector<BackedUpFile>;

std::string FormatInventory(const Inventory& inventory);
// Fails with kNotSupported for a newer version, and with kCorruption, naming the line, for anything
// else that a backup would not hold.
Result<Inventory> ParseInventory(std::string_view text);
// The same, naming the file. Fails with kNotFound unless `backup` holds a finished one.
Result<Inventory> ReadInventory(const Directory& backup);

}  // namespace warmstone
