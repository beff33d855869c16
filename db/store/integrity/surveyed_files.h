#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "db/store/integrity/survey.h"
#include "util/mutex.h"

namespace warmstone {

// Lets RocksDB read no more of a MANIFEST or a log than a survey has found sound. Left alone, it
// would refuse some tails that a crash has torn, and read on past a hole in others. Safe from many
// threads.
class SurveyedFiles final : public rocksdb::FileSystemWrapper {
 public:
  enum class Reader {
    kWriter,    // The files that it makes later are its own affair.
    kFollower,  // It sees no others, and so stands at the survey's moment. Nor blob files.
  };

  SurveyedFiles(const std::shared_ptr<FileSystem>& base, Reader reader)
      : FileSystemWrapper(base), reader_(reader) {}

  // Also for the files that are open.
  void Show(const Survey& survey);

  const char* Name() const override { return "WarmstoneSurveyedFiles"; }
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    const rocksdb::IOStatus allowed = CheckNotBlob(path);
    return allowed.ok() ? target()->NewRandomAccessFile(path, options, file, debug) : allowed;
  }
  rocksdb::IOStatus GetFileSize(const std::string& path, const rocksdb::IOOptions& options,
                                uint64_t* bytes, rocksdb::IODebugContext* debug) override {
    const rocksdb::IOStatus allowed = CheckNotBlob(path);
    return allowed.ok() ? target()->GetFileSize(path, options, bytes, debug) : allowed;
  }
  rocksdb::IOStatus GetChildren(const std::string& path, const rocksdb::IOOptions& options,
                                std::vector<std::string>* names,
                                rocksdb::IODebugContext* debug) override;

 private:
  class File;

  rocksdb::IOStatus CheckNotBlob(const std::string& path) const;
  bool Hides(const std::string& name) const REQUIRES(mutex_);
  uint64_t VisibleBytes(const std::string& name) const;

  const Reader reader_;
  mutable Mutex mutex_;
  std::map<std::string, uint64_t> visible_bytes_ GUARDED_BY(mutex_);  // By name.
};

}  // namespace warmstone
