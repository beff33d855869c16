#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "db/rocks/file_types.h"

namespace warmstone {

// Passes every call that opens, lists or changes a path through one function. Locks and the
// LOG are left to the derived class.
class GuardedFileSystem : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<FSSequentialFile>* file, IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::NewSequentialFile, path, options, file, debug);
  }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::NewRandomAccessFile, path, options, file, debug);
  }
  IOStatus NewDirectory(const std::string& path, const IOOptions& options,
                        std::unique_ptr<FSDirectory>* directory, IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::NewDirectory, path, options, directory, debug);
  }
  IOStatus FileExists(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::FileExists, path, options, debug);
  }
  IOStatus GetFileSize(const std::string& path, const IOOptions& options, uint64_t* bytes,
                       IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::GetFileSize, path, options, bytes, debug);
  }
  IOStatus GetChildren(const std::string& path, const IOOptions& options,
                       std::vector<std::string>* names, IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::GetChildren, path, options, names, debug);
  }
  IOStatus GetChildrenFileAttributes(const std::string& path, const IOOptions& options,
                                     std::vector<rocksdb::FileAttributes>* files,
                                     IODebugContext* debug) final {
    return Pass(Use::kRead, &FileSystem::GetChildrenFileAttributes, path, options, files, debug);
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) final {
    return Opened(Pass(Use::kCreateFile, &FileSystem::NewWritableFile, path, options, file, debug),
                  *file, path, 0);
  }
  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) final {
    uint64_t bytes = 0;
    if (!target()->GetFileSize(path, {}, &bytes, debug).ok()) bytes = 0;
    return Opened(
        Pass(Use::kCreateFile, &FileSystem::ReopenWritableFile, path, options, file, debug), *file,
        path, bytes);
  }
  IOStatus CreateDirIfMissing(const std::string& path, const IOOptions& options,
                              IODebugContext* debug) final {
    return Pass(Use::kCreateDirectory, &FileSystem::CreateDirIfMissing, path, options, debug);
  }
  IOStatus CreateDir(const std::string& path, const IOOptions& options,
                     IODebugContext* debug) final {
    return FileExists(path, options, debug).ok() ? IOStatus::IOError(path, "it exists already")
                                                 : CreateDirIfMissing(path, options, debug);
  }

  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* debug) final {
    return Opened(
        Pass(Use::kChange, &FileSystem::ReuseWritableFile, path, old_path, options, file, debug),
        *file, path, 0);
  }
  IOStatus NewRandomRWFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                           IODebugContext* debug) final {
    return Pass(Use::kChange, &FileSystem::NewRandomRWFile, path, options, file, debug);
  }
  IOStatus NewMemoryMappedFileBuffer(
      const std::string& path, std::unique_ptr<rocksdb::MemoryMappedFileBuffer>* buffer) final {
    return Pass(Use::kChange, &FileSystem::NewMemoryMappedFileBuffer, path, buffer);
  }
  IOStatus Truncate(const std::string& path, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) final {
    return Pass(Use::kChange, &FileSystem::Truncate, path, bytes, options, debug);
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) final {
    return Pass(Use::kChange, &FileSystem::RenameFile, from, to, options, debug);
  }
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) final {
    return Pass(Use::kChange, &FileSystem::LinkFile, from, to, options, debug);
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) final {
    return Pass(Use::kChange, &FileSystem::DeleteFile, path, options, debug);
  }
  IOStatus DeleteDir(const std::string& path, const IOOptions& options,
                     IODebugContext* debug) final {
    return Pass(Use::kChange, &FileSystem::DeleteDir, path, options, debug);
  }

 protected:
  // The two creations also succeed if the file or directory is there.
  enum class Use { kRead, kCreateFile, kCreateDirectory, kChange };

  // `call` does the work in the file system beneath.
  virtual IOStatus Intercept(const std::string& path, Use use,
                             const std::function<IOStatus()>& call) = 0;
  // Gets each file that has been opened for appending, with its size.
  virtual void WrapWritable(std::unique_ptr<FSWritableFile>& file, const std::string& path,
                            uint64_t bytes) = 0;

 private:
  IOStatus Opened(IOStatus status, std::unique_ptr<FSWritableFile>& file, const std::string& path,
                  uint64_t bytes) {
    if (status.ok()) WrapWritable(file, path, bytes);
    return status;
  }

  template <typename Method, typename... Arguments>
  IOStatus Pass(Use use, Method method, const std::string& path, const Arguments&... arguments) {
    return Intercept(path, use, [&] { return (target()->*method)(path, arguments...); });
  }
};

}  // namespace warmstone
