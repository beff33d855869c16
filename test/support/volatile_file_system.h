// Real files that a simulated power loss can damage.
#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace warmstone {

// Remembers what has not been synced, instead of syncing it. Files that it has not written count as
// synced. Safe from many threads, and outlives its files.
class VolatileFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  // Files whose deletion is not yet synced wait in `limbo`, a directory that this replaces.
  explicit VolatileFileSystem(std::string limbo);

  // Each file's unsynced tail is kept, lost, cut anywhere or zeroed from anywhere, on its own, and
  // each unsynced overwrite is kept or lost. As
  // under a journal, the creations, renames and deletions since their directory's last sync survive
  // up to a random point, which differs between directories. Nothing else changes a file until
  // `while_dark` has returned, so a database that is open must be copied by then, or die with its
  // process.
  void LosePower(uint64_t seed, const std::function<void()>& while_dark = {});

  // Runs before each sync, creation, rename and deletion, and may call LosePower(). Set it while
  // no file is open.
  std::function<void()> before_step;

  const char* Name() const override { return "VolatileFileSystem"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* directory,
                                 rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to,
                               const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class Contents;
  class Directory;
  class File;
  class OverwrittenFile;

  // A creation, rename or deletion: `path` came to mean another file, or none.
  struct NameChange {
    std::string path;
    std::string renamed_from;
    std::string former_file;  // In limbo. Empty if there was none.
  };

  struct Overwrite {
    std::shared_ptr<rocksdb::FSRandomRWFile> file;
    uint64_t offset = 0;
    std::string former_bytes;
  };

  std::unique_lock<std::mutex> BeginStep();
  std::string KeepInLimbo(const std::string& path);
  void SyncDirectory(const std::string& path);

  const std::string limbo_;
  std::mutex mutex_;
  uint64_t files_in_limbo_ = 0;
  std::vector<std::shared_ptr<Contents>> written_;
  std::vector<Overwrite> unsynced_overwrites_;
  std::vector<NameChange> unsynced_names_;
};

}  // namespace warmstone
