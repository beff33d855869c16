// One moment of a store that another process may be writing, as a crash then would have left it.
//
// The writer deletes a file that the MANIFEST needs only after changing the MANIFEST, and otherwise
// only appends. So the files found while the MANIFEST stands still, each cut at its size then, are
// a whole database. They are held open, and table files, which may be too many for that, are
// pinned.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "db/store/backup/file_pins.h"
#include "db/store/metadata/directory.h"

namespace warmstone {

struct FrozenFile {
  uint64_t bytes = 0;
  std::shared_ptr<rocksdb::FSRandomAccessFile> opened;
  std::string text;       // In its stead, for a file that changes under its name.
  std::string placed_in;  // Empty unless it is placed.
  std::shared_ptr<const FilePin> pin;
};

using FrozenFiles = std::map<std::string, FrozenFile>;

// By name, with CURRENT, OPTIONS and WARMSTONE. Some may be unfinished, or no longer needed. Fails
// with kBusy if the writer never leaves time for it. They borrow the directory's file system.
Result<FrozenFiles> FreezeFiles(const Directory& directory, const Directory& log_directory);

// Shows `files` in `directory`, in place of all files of their kinds. Every other path is that of
// the directory's file system, which it borrows.
std::shared_ptr<rocksdb::FileSystem> NewFrozenFileSystem(const Directory& directory,
                                                         FrozenFiles files);

// The directory in which the file `name` is placed; empty if it is not.
std::string PlacedIn(const Directory& directory, const std::string& name);

}  // namespace warmstone
