// Saves the sound blocks of a damaged table file. RocksDB is shown an empty block in place of each
// damaged one, and compacts the file into a new one. The file itself is never changed.
#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/sst/table_format.h"
#include "warmstone/status.h"

namespace warmstone {

struct DamagedBlocks {
  // The keys next to a run of damaged blocks. None at an end of the file.
  struct Gap {
    std::optional<std::string> key_before;
    std::optional<std::string> key_after;
  };

  BlockChecker checker;
  std::map<uint64_t, uint64_t> bytes_by_offset;
  std::vector<Gap> gaps;
  // Of a bulk-loaded file. Its eight bytes are shown as zeros, which leaves it to the MANIFEST.
  uint64_t sequence_offset = 0;
};

// None if the file's index or footer is damaged, so that nothing can be saved. Fails if the file
// cannot be opened, or is of a newer RocksDB.
Result<std::optional<DamagedBlocks>> FindDamagedBlocks(
    const std::shared_ptr<rocksdb::FileSystem>& disk, const std::string& path);

// `blocks` goes by the files' names.
std::shared_ptr<rocksdb::FileSystem> WithBlocksEmptied(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::map<std::string, DamagedBlocks> blocks);

}  // namespace warmstone
