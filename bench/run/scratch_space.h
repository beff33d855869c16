// Scratch data for a comparison, which leaves the user's own files alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

// Makes the empty directory `to` a database of its own with the same contents, logs included, and
// changes nothing in the original. Nothing in it is placed. Table files never change, so they are
// linked where possible.
Status CloneDatabase(const std::string& db, const std::string& wal_dir, const std::string& to,
                     const std::string& to_wal_dir);

// Of the files anywhere in it; 0 if it cannot be read.
uint64_t BytesUnder(const std::string& directory);
// The same for a database's table files, placed ones too.
uint64_t BytesOfTableFiles(const std::string& db);

// Owns directories under new names, and deletes them with their contents.
class ScratchSpace {
 public:
  ScratchSpace() = default;
  ScratchSpace(const ScratchSpace&) = delete;
  ScratchSpace& operator=(const ScratchSpace&) = delete;
  ~ScratchSpace();

  // Creates `directory` if it is missing, and then later removes it if it is empty.
  Status Provide(const std::string& directory);
  // Provides `parent` first.
  Result<std::string> NewDirectoryIn(const std::string& parent);

 private:
  std::vector<std::string> directories_;
  std::vector<std::string> created_parents_;
};

}  // namespace warmstone
