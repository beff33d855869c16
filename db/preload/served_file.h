#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "db/blocks/cached_reader.h"
#include "db/blocks/warming/compaction_watcher.h"
#include "db/preload/local_disk.h"
#include "db/tier/cache_stack.h"

namespace warmstone {

// What serves the table files of one process.
struct FileServices {
  explicit FileServices(CacheStack stack);

  std::optional<BlockLayer> blocks() const;  // None without flash.

  const CacheStack caches;
  const std::shared_ptr<Disk> disk = NewLocalDisk(caches.shared_meter());
  std::shared_ptr<CompactionWatcher> compactions;  // Null without flash.
};

// Has the calling thread's reads count as a compaction's for as long as `output` lives.
void NoteThreadWrites(std::weak_ptr<const void> output);

// A table or blob file that the program reads. Without flash, or if the file is not understood, its
// reads are only counted and sampled. Each call borrows a `descriptor` that is open on the file as
// stamp() has it. Safe from many threads.
class ServedFile {
 public:
  // `services` must outlive it.
  ServedFile(const FileServices& services, int descriptor, const std::string& path,
             const FileStamp& stamp);

  const FileStamp& stamp() const { return file_->stamp(); }
  bool is_understood() const { return is_understood_; }

  // As those of host_calls.h.
  std::optional<ssize_t> Read(int descriptor, uint64_t offset, std::span<char> out);
  bool TakeHint(int descriptor, uint64_t offset, size_t bytes);

 private:
  const FileServices& services_;
  const std::shared_ptr<LocalFile> file_;
  bool is_understood_ = false;
  ReadSampler uncached_sampler_;
  // These two are set if it is cached.
  std::shared_ptr<TableFile> table_;
  std::optional<CachedReader> reader_;
};

}  // namespace warmstone
