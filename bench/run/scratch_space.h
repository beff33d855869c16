// Scratch data for a comparison, which leaves the user's own files alone.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "device/emulation/timing_model.h"
#include "device/file_io.h"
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

// The step backup would replace it, so a run must not start with one of the user's there.
bool HoldsBackup(const std::string& directory);

// It goes with its descriptor, so that not even kill -9 leaves it behind. Sets errno if it fails.
Descriptor OpenNamelessFile(const std::string& directory);
// Returns 0, or the number of the error.
int TransferAll(int file, IoKind kind, uint64_t offset, std::span<char> rest);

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
