#pragma once

#include <rocksdb/file_system.h>

#include <memory>
#include <string>

#include "util/guard.h"

namespace warmstone {

// The lowest of a store's file systems. It refuses every change once the store's guard has tripped,
// so that the files can go to a new store although the old one's threads cannot be stopped. It also
// supplies the LOG. Safe from many threads.
class FencedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using IODebugContext = rocksdb::IODebugContext;
  using IOOptions = rocksdb::IOOptions;
  using IOStatus = rocksdb::IOStatus;
  using WritablePointer = std::unique_ptr<rocksdb::FSWritableFile>;

  FencedFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<Guard> guard);

  // After the guard has tripped: waits for the changes that had begun.
  void AwaitLastChange();

  const char* Name() const override { return "WarmstoneFencedFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           WritablePointer* file, IODebugContext* debug) override;
  IOStatus ReopenWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                              WritablePointer* file, IODebugContext* debug) override;
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const rocksdb::FileOptions& options, WritablePointer* file,
                             IODebugContext* debug) override;
  IOStatus NewLogger(const std::string& path, const IOOptions& options,
                     std::shared_ptr<rocksdb::Logger>* log, IODebugContext* debug) override;
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override;
  IOStatus DeleteDir(const std::string& path, const IOOptions& options,
                     IODebugContext* debug) override;
  IOStatus Truncate(const std::string& path, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) override;
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override;
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override;

 private:
  class Fence;
  class File;

  IOStatus Wrap(IOStatus opened, WritablePointer& file) const;

  const std::shared_ptr<Fence> fence_;
};

}  // namespace warmstone
