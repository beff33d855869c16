// A MANIFEST goes on naming the files that compaction has replaced, with their first and last keys.
#pragma once

#include <memory>
#include <string>

#include "db/rocks/file_types.h"
#include "db/store/integrity/survey.h"
#include "util/mutex.h"

namespace warmstone {

// Takes them out of the MANIFEST that RocksDB is writing, which cannot be asked to begin another.
// A copy of the same length takes its place, and RocksDB goes on there. Safe from many threads.
class ManifestScrubber final : public rocksdb::FileSystemWrapper {
 public:
  ManifestScrubber(const std::shared_ptr<FileSystem>& base, std::string directory)
      : FileSystemWrapper(base), directory_(std::move(directory)) {}

  // Flushes and compactions wait meanwhile. A failure or a crash leaves it as it was, or scrubbed.
  Status Scrub();

  const char* Name() const override { return "WarmstoneManifestScrubber"; }
  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override;

 private:
  struct OpenManifest;
  class File;

  const std::string directory_;
  Mutex mutex_;
  std::weak_ptr<OpenManifest> newest_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
