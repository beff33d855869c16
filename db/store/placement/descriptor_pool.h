// Lets any number of table and blob files be open for reading, on few descriptors. RocksDB's own
// limit, max_open_files, drops a file's index and filter with its descriptor, and reading those
// again costs several seeks. Here it costs one open().
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "db/rocks/file_types.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// Tells a file from a later one of its name, which may well get the same inode. Zeros if it is
// gone.
using FileStamp = std::array<uint64_t, 4>;
FileStamp StampOf(const std::string& path);

// All pools of a process together keep to half of its limit on descriptors, except that each may
// always have a few. Safe from many threads.
class DescriptorPool final : public rocksdb::FileSystemWrapper,
                             public std::enable_shared_from_this<DescriptorPool> {
 public:
  // Who may delete or replace the files.
  enum class Writer {
    kOurs,     // It deletes none that is in use, and calls Reopen().
    kAnother,  // A read of one that has gone, or is no longer the same, fails with Busy.
  };

  DescriptorPool(const std::shared_ptr<FileSystem>& base, Writer writer)
      : FileSystemWrapper(base), writer_(writer) {}

  // A copy has taken the place of the file `name`. Its readers go on there, and let go of the
  // original. The result holds the former descriptors, which may take long to close.
  Result<std::vector<std::shared_ptr<FSRandomAccessFile>>> Reopen(const std::string& name);

  const char* Name() const override { return "WarmstoneDescriptorPool"; }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override;

 private:
  class File;

  // `file` has just got a descriptor. Takes that of another, if there are too many.
  void NoteOpened(const File& file);

  const Writer writer_;
  Mutex mutex_;
  std::multimap<std::string, File*> files_ GUARDED_BY(mutex_);  // By name.
  // Those with a descriptor. The first that has not been read since its last turn loses it.
  std::list<const File*> queue_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
