#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "db/rocks/file_types.h"
#include "db/store/integrity/survey.h"
#include "db/store/placement/descriptor_pool.h"
#include "util/mutex.h"

namespace warmstone {

// Lets RocksDB read no more of a MANIFEST or a log than a survey has found sound. Left alone, it
// would refuse some tails that a crash has torn, and read on past a hole in others. Safe from many
// threads.
class SurveyedFiles final : public rocksdb::FileSystemWrapper {
 public:
  enum class Reader {
    kWriter,    // The files that it makes later are its own affair.
    kFollower,  // It sees no others, and so stands at the survey's moment.
  };

  SurveyedFiles(const std::shared_ptr<FileSystem>& base, Reader reader)
      : FileSystemWrapper(base), reader_(reader) {}

  // Also for the files that are open.
  void Show(const Survey& survey);
  // For a follower: shows the survey, and runs `open`. A file that is replaced from now on gives
  // Busy, and so does one that is missing later.
  void ShowToNewReader(const Survey& survey, const std::function<void()>& open);

  const char* Name() const override { return "WarmstoneSurveyedFiles"; }
  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<FSSequentialFile>* file,
                             IODebugContext* debug) override;
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override;
  IOStatus GetFileSize(const std::string& path, const IOOptions& options, uint64_t* bytes,
                       IODebugContext* debug) override {
    return BusyIfGone(path, target()->GetFileSize(path, options, bytes, debug));
  }
  IOStatus GetChildren(const std::string& path, const IOOptions& options,
                       std::vector<std::string>* names, IODebugContext* debug) override;

 private:
  class File;

  IOStatus BusyIfGone(const std::string& path, IOStatus status) const;
  bool Hides(const std::string& name) const REQUIRES(mutex_);
  uint64_t VisibleBytes(const std::string& name) const;

  const Reader reader_;
  std::atomic<std::thread::id> opening_thread_;
  mutable Mutex mutex_;
  std::map<std::string, uint64_t> visible_bytes_ GUARDED_BY(mutex_);  // By name.
  std::map<uint64_t, FileStamp> stamps_ GUARDED_BY(mutex_);  // Of the live files, by number.
};

}  // namespace warmstone
