// Shows RocksDB one directory, while its files lie where a Placement says.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "db/rocks/file_types.h"
#include "db/rocks/workarounds/held_ends.h"
#include "db/store/placement/descriptor_pool.h"
#include "db/store/placement/placement.h"
#include "util/mutex.h"

namespace warmstone {

// For the writer. `placement` outlives the database. Safe from many threads.
class PlacedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  // Adds to `options` the listener that tells which table a new file is for.
  PlacedFileSystem(const std::shared_ptr<DescriptorPool>& base, const Placement& placement,
                   rocksdb::DBOptions& options);

  struct NewFile {
    std::string name;
    std::string table;
    std::string begun_in;        // As DirectoryOf() gives it. Its link may not exist yet.
    std::weak_ptr<void> writer;  // Expires when the file is complete, or abandoned.
  };
  // A table's files that were begun since the store opened, and have not been deleted. RocksDB does
  // not list one until its flush or compaction ends.
  std::vector<NewFile> NewFilesOf(std::string_view table) const;

  // Runs `replace`, which puts a copy in the place of the file `name`, and has the file's readers
  // go on in the copy. Adds to `unlinked` what Placement::DeleteUnlinked() should then get. Fails
  // with kNotFound if the file has been deleted.
  Status Replace(const std::string& name, const std::function<Status()>& replace,
                 std::vector<std::string>& unlinked);

  // The path for a table file of a bulk load, which the caller creates next. When RocksDB ingests
  // it and links it to its final name, it is renamed instead, which works anywhere.
  std::string AnnounceDraft(PlacedDirectoryPtr placed);
  // Around the one running ingestion, whose deletions are put off until its end. `ends` goes by
  // the drafts' paths.
  void BeginIngestion(std::map<std::string, FileEnds> ends);
  void EndIngestion(bool keep_files);
  bool IsBeingIngested(const std::string& name) const;

  const char* Name() const override { return "WarmstonePlacedFileSystem"; }
  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override;
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override;
  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<FSSequentialFile>* file,
                             IODebugContext* debug) override;
  IOStatus GetFileSize(const std::string& path, const IOOptions& options, uint64_t* bytes,
                       IODebugContext* debug) override;
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override;
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override;

 private:
  // Empty for a path outside the store's directory.
  std::string NameOf(const std::string& path) const;
  IOStatus Create(const std::string& name, const PlacedDirectoryPtr& placed,
                  const FileOptions& options, std::unique_ptr<FSWritableFile>* file);
  bool PutOffDeleting(const std::string& name);

  DescriptorPool& pool_;
  const Placement& placement_;

  // Exclusive to replace a file, and shared to follow or delete its name. Taken before mutex_.
  SharedMutex names_mutex_;
  mutable Mutex mutex_;
  std::map<std::string, NewFile> new_files_ GUARDED_BY(mutex_);
  std::map<std::string, PlacedDirectoryPtr> announced_drafts_ GUARDED_BY(mutex_);
  std::map<std::string, FileEnds> draft_ends_ GUARDED_BY(mutex_);
  // True once RocksDB has asked to delete it.
  std::map<std::string, bool> being_ingested_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
