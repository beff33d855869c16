#include "db/store/upkeep/live_files.h"

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <vector>

#include "db/store/database.h"
#include "db/store/store_log.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr int kMaxListingAttempts = 20;
constexpr int kMostLevels = 64;

// Without paranoid checks, a read-only open goes on past the files that it is refused.
class ManifestOnlyFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneManifestOnlyFileSystem"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    if (path.ends_with(".sst")) return rocksdb::IOStatus::IOError(path);
    return target()->NewRandomAccessFile(path, options, file, debug);
  }
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                      rocksdb::IODebugContext* debug) override {
    if (path.ends_with(".log")) return rocksdb::IOStatus::IOError(path);
    return target()->NewSequentialFile(path, options, file, debug);
  }
  // A writer's newest files would look obsolete to it.
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& /*options*/,
                               rocksdb::IODebugContext* /*debug*/) override {
    return rocksdb::IOStatus::NotSupported(path);
  }
};

Result<LiveFiles> TryToListLiveFiles(const Directory& directory, rocksdb::Env& env) {
  rocksdb::Options options;
  options.env = &env;
  options.info_log = NewSilentLogger();
  options.paranoid_checks = false;
  options.max_file_opening_threads = 1;
  options.num_levels = kMostLevels;
  // Or RocksDB would crash on a MANIFEST that tracks them.
  options.track_and_verify_wals_in_manifest = true;
  const Result<StoredOptions> stored = ReadStoredOptions(directory);
  if (stored.ok() && Directory(directory.file_system(), stored->wal_dir).List().ok()) {
    options.wal_dir = stored->wal_dir;
  }
  const Result<Database> database = OpenDatabase(OpenAs::kReadOnly, directory, options, {});
  WARMSTONE_RETURN_IF_ERROR(database.status());

  std::vector<rocksdb::ColumnFamilyMetaData> families;
  database->db->GetAllColumnFamilyMetaData(&families);
  LiveFiles files;
  for (const rocksdb::ColumnFamilyMetaData& family : families) {
    for (const rocksdb::LevelMetaData& level : family.levels) {
      for (const rocksdb::SstFileMetaData& file : level.files) {
        files[directory / file.relative_filename] = {family.name, file.size};
      }
    }
    for (const rocksdb::BlobMetaData& file : family.blob_files) {
      const std::string& name = file.blob_file_name;
      files[directory / name.substr(name.rfind('/') + 1)] = {family.name, file.blob_file_size};
    }
  }
  return files;
}

// Differs after any change of the files.
std::string ManifestState(const Directory& directory) {
  std::string current = directory.Read("CURRENT").value_or("");
  uint64_t bytes = 0;
  directory.file_system()
      .GetFileSize(directory / current.substr(0, current.find('\n')), {}, &bytes, nullptr)
      .PermitUncheckedError();
  return current + std::to_string(bytes);
}

}  // namespace

Result<LiveFiles> ListLiveFiles(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                const std::string& path) {
  const Directory directory(*disk, path);
  const std::unique_ptr<rocksdb::Env> env =
      rocksdb::NewCompositeEnv(std::make_shared<ManifestOnlyFileSystem>(disk));
  // A writer that makes a table, or begins a new MANIFEST, gets in the way.
  for (int attempt = 1;; ++attempt) {
    const std::string state = ManifestState(directory);
    Result<LiveFiles> files = TryToListLiveFiles(directory, *env);
    if (files.ok() || attempt == kMaxListingAttempts || ManifestState(directory) == state) {
      return files;
    }
  }
}

}  // namespace warmstone
