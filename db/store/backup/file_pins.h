// How a reader in any process keeps a writer from deleting the table and blob files of its moment.
//
// It takes a read lock on the store's directory, on the bytes whose offsets are the files' numbers,
// before it reads the MANIFEST. The writer looks for a lock on a file's byte after it has taken the
// file out of the MANIFEST, and puts off deleting it while there is one. So either the writer sees
// the lock, or the reader does not need the file. A lock ends with its process.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "db/store/integrity/survey.h"
#include "db/store/placement/placed_file_system.h"
#include "device/file_io.h"
#include "util/threads.h"

namespace warmstone {

// Pins all files of a store, present and future, while it exists. Where the file system has no
// such locks it does nothing, as it does to a writer that is not Warmstone.
class FilePin {
 public:
  explicit FilePin(const std::string& directory);
  FilePin(const FilePin&) = delete;
  FilePin& operator=(const FilePin&) = delete;
  ~FilePin();

  // Lets go of all later files, and of those among `present` that are not `needed`: other readers
  // may have kept them from being deleted.
  void KeepOnly(const LiveFiles& needed, const std::vector<std::string>& present) const;

 private:
  const Descriptor directory_;
  const KeptFromChildren kept_;
  const ForkStamp stamp_;
};

// The writer's side. A pinned file seems deleted, and goes within a second of its release.
// Safe from many threads.
class PinnedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  PinnedFileSystem(const std::shared_ptr<PlacedFileSystem>& base, std::string directory)
      : FileSystemWrapper(base), placed_(*base), directory_(std::move(directory)) {}

  // After the last deletion. RocksDB finds the files that are still pinned at its next open.
  void Stop();

  const char* Name() const override { return "WarmstonePinnedFileSystem"; }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override;

 private:
  void DeleteReleased();

  const PlacedFileSystem& placed_;
  const std::string directory_;
  Mutex mutex_;
  std::set<std::string> put_off_ GUARDED_BY(mutex_);  // By path.
  bool has_thread_ GUARDED_BY(mutex_) = false;
  BackgroundTask background_;
};

}  // namespace warmstone
