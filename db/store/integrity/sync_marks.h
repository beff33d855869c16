// The file WARMSTONE.synced says how much of the MANIFEST and of each log has been synced. Without
// it, a file that was cut, damaged near its end or deleted looks like one that a crash has torn.
//
//   warmstone synced 1
//   MANIFEST-000005 2714 6510364923412217930
//   000009.log 88213 1733090177162436305
//
// A line has a file's name, its synced bytes and a checksum, padded to 64 bytes. It is overwritten
// in place after the file's sync, so it never claims too much. A log's line is not itself synced,
// which keeps a durable write at one sync: it is exact after a kill, and may lag after a power
// loss. A line that fails its checksum is ignored. One for the file WARMSTONE says only that it
// exists.
#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/metadata/directory.h"
#include "util/mutex.h"

namespace warmstone {

// By the file's name.
using SyncedBytes = std::map<std::string, uint64_t>;

// A MANIFEST's checksum also covers the database's IDENTITY, so another database's is not found.
// The rest counts only beside the line for the current MANIFEST: whoever else opens the database
// for writing begins a new one.
SyncedBytes ReadSyncMarks(const Directory& directory);
// None unless they count.
SyncedBytes ReadCurrentSyncMarks(const Directory& directory);
Result<std::string> FormatSyncMarks(const Directory& directory, const SyncedBytes& marks);
// Atomically and durably.
Status WriteSyncMarks(const Directory& directory, const SyncedBytes& marks);

// Keeps the file for a writer. Safe from many threads.
class SyncMarks : public std::enable_shared_from_this<SyncMarks> {
 public:
  // Replaces the file by one with `marks`.
  static Result<std::shared_ptr<SyncMarks>> Open(const Directory& directory,
                                                 const SyncedBytes& marks);
  SyncMarks(Directory directory, std::unique_ptr<rocksdb::FSRandomRWFile> file,
            const SyncedBytes& marks);

  // Marks what is synced through the result, which keeps this object alive.
  std::shared_ptr<rocksdb::FileSystem> Watch(const std::shared_ptr<rocksdb::FileSystem>& base);
  // The file's name is durable. A failure leaves an older mark, which is still true.
  void Mark(const std::string& name, uint64_t bytes);
  // Once every row is in a table file, and the database has closed.
  Status ForgetLogs();

 private:
  class MarkedFile;
  class MarkingFileSystem;

  // Durably, since the file may be deleted next.
  Status Forget(const std::string& name);
  Status WriteLine(size_t index, std::string_view line);

  const Directory directory_;
  const std::unique_ptr<rocksdb::FSRandomRWFile> file_;
  Mutex mutex_;
  std::vector<std::string> names_
      GUARDED_BY(mutex_);  // By line, after the title. Empty for a free one.
};

}  // namespace warmstone
