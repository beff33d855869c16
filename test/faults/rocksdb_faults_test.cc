// Faults of RocksDB's own that the defaults would reach; see docs/internals/rocksdb-faults.md.

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_writer.h>

#include <atomic>
#include <utility>

#include "db/rocks/compat.h"
#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"

namespace warmstone {
namespace {

Status LoadRows(const Store& store, const Rows& rows) {
  BulkLoad load = store.default_table().NewBulkLoad();
  for (const auto& [key, value] : rows) static_cast<void>(load.Add(key, value));
  return load.Commit();
}

void LoadWithStockRocksDb(const std::string& directory, const Rows& rows) {
  rocksdb::Options options;
  options.create_if_missing = true;
  rocksdb::SstFileWriter writer({}, options);
  REQUIRE(writer.Open(directory + ".sst").ok());
  for (const auto& [key, value] : rows) REQUIRE(writer.Put(key, value).ok());
  REQUIRE(writer.Finish().ok());
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  const std::unique_ptr<rocksdb::DB> db =
      Unwrap(OpenRocksDb(OpenAs::kPrimary, options, directory, {{"default", options}}, handles));
  CHECK(db->IngestExternalFile({directory + ".sst"}, {}).ok());
  CHECK(db->DestroyColumnFamilyHandle(handles.front()).ok());
}

// Fails every write to a MANIFEST, or every opening of a table file, while it is told to.
class ChoosyDisk final : public rocksdb::FileSystemWrapper {
 public:
  ChoosyDisk() : FileSystemWrapper(Default()) {}
  const char* Name() const override { return "ChoosyDisk"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() && path.find("/MANIFEST-") != std::string::npos) {
      *file = std::make_unique<Manifest>(std::move(*file), *this);
    }
    return status;
  }
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    if (fails_tables && path.ends_with(".sst")) return rocksdb::IOStatus::IOError(path);
    return target()->NewRandomAccessFile(path, options, file, debug);
  }

  std::atomic<bool> fails_manifests = false;
  std::atomic<bool> fails_tables = false;

 private:
  struct Manifest final : rocksdb::FSWritableFileOwnerWrapper {
    Manifest(std::unique_ptr<FSWritableFile> file, const ChoosyDisk& owner)
        : FSWritableFileOwnerWrapper(std::move(file)), disk(owner) {}
    using FSWritableFileOwnerWrapper::Append;
    rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                             rocksdb::IODebugContext* debug) override {
      return disk.fails_manifests ? rocksdb::IOStatus::NoSpace("injected")
                                  : target()->Append(data, options, debug);
    }
    const ChoosyDisk& disk;
  };
};

TEST_CASE("a compaction beside a snapshot keeps the rows of a store that was only loaded") {
  const ScratchDirectory scratch;
  Rows rows = {{"a", "1"}, {"c", "3"}};
  const bool by_stock_rocksdb = GENERATE(false, true);
  if (by_stock_rocksdb) LoadWithStockRocksDb(scratch / "db", rows);
  Store store = Unwrap(Store::Open(scratch / "db"));
  if (!by_stock_rocksdb) REQUIRE_OK(LoadRows(store, rows));
  const Snapshot snapshot = Unwrap(store.NewSnapshot());
  REQUIRE_OK(store.Put("b", "2"));
  REQUIRE_OK(store.Compact());
  CHECK(RowsOf(store.NewCursor({.snapshot = snapshot})) == rows);
  rows["b"] = "2";
  CHECK(RowsOf(store.NewCursor()) == rows);
}

TEST_CASE("after failed changes of its files, a store and its backup open") {
  const ScratchDirectory scratch;
  const auto disk = std::make_shared<ChoosyDisk>();
  Store store = Unwrap(OpenStore(scratch / "db", {}, {disk}));
  REQUIRE_OK(store.Put("k", "v"));
  REQUIRE_OK(store.Flush());
  std::atomic<bool>& fault = GENERATE(false, true) ? disk->fails_manifests : disk->fails_tables;
  fault = true;
  for (int i = 0; i < 2; ++i) CHECK_FALSE(LoadRows(store, {{"a", "1"}}).ok());
  fault = false;
  if (GENERATE(false, true)) {
    REQUIRE_OK(store.Backup(scratch / "backup"));
    REQUIRE_OK(Store::Restore(scratch / "backup", scratch / "restored"));
    CHECK(RowsOf(Unwrap(Store::Open(scratch / "restored")).NewCursor()) == Rows{{"k", "v"}});
  }
  REQUIRE_OK(store.Close());
  CHECK(RowsOf(Unwrap(Store::Open(scratch / "db")).NewCursor()) == Rows{{"k", "v"}});
}

}  // namespace
}  // namespace warmstone
