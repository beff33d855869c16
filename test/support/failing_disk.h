// A data disk that fills up or fails on purpose.
#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

inline constexpr int64_t kUntilLifted = std::numeric_limits<int32_t>::max();

enum class DiskFault {
  // These fail the calls that create, write to, sync or rename a file. A failed append leaves half
  // of its bytes.
  kFull,
  kWriteError,
  // Also fails those that open, read, list or delete, and the syncs of directories.
  kAnyError,
  // These spoil the reads of table files, and report success.
  kShortRead,
  kFlippedBit,
};

// Counts the calls that its fault can happen to, and strikes a run of them. Safe from many threads,
// and outlives its files.
class FailingDisk final : public rocksdb::FileSystemWrapper {
 public:
  // Without a `base` it uses the machine's files, and for speed does not sync them.
  explicit FailingDisk(DiskFault fault, const std::shared_ptr<FileSystem>& base = nullptr)
      : FileSystemWrapper(base ? base : Default()), fault_(fault), syncs_(base != nullptr) {}

  void Fail(int64_t after_calls, int64_t count) {
    first_ = calls_ + after_calls;
    end_ = first_ + count;
  }
  void Lift() { end_ = 0; }
  bool is_failing() const { return calls_ > first_ && calls_ < end_; }
  bool has_failed() const { return has_failed_; }
  // What the store should make of the fault.
  StatusCode code() const;

  const char* Name() const override { return "FailingDisk"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* directory,
                                 rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus GetChildren(const std::string& path, const rocksdb::IOOptions& options,
                                std::vector<std::string>* names,
                                rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to,
                               const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class Directory;
  class OverwrittenFile;
  class RandomAccessFile;
  class SequentialFile;
  class WritableFile;

  bool spoils_reads() const { return fault_ >= DiskFault::kShortRead; }
  bool Strikes();
  rocksdb::IOStatus WriteCall();
  rocksdb::IOStatus OtherCall();

  const DiskFault fault_;
  const bool syncs_;
  std::atomic<int64_t> calls_ = 0;
  std::atomic<int64_t> first_ = 0;
  std::atomic<int64_t> end_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace warmstone
