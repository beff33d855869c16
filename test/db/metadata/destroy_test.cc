// Destroying takes all that is the store's, and nothing that may be another's.

#include <rocksdb/utilities/checkpoint.h>

#include <filesystem>

#include "test/db/stock_database.h"
#include "test/db/store_helpers.h"
#include "test/support/copy_directory.h"

namespace warmstone {
namespace {

struct Doomed {
  void Fill(const Options& options) const {
    Store store = Unwrap(Store::Open(path, options));
    REQUIRE_OK(store.Put("flushed", "row"));
    REQUIRE_OK(store.Flush());
    REQUIRE_OK(store.Put("logged", "row"));
  }

  ScratchDirectory scratch;
  const std::string path = scratch / "db";
  const std::string copy = scratch / "copy";
  const std::string logs = scratch / "logs";
  const Options with_wal_dir{.rocksdb_options = "wal_dir=" + logs};
};

TEST_CASE_METHOD(Doomed, "archived logs and trash go with the store") {
  const std::string wal_dir = scratch / GENERATE("db", "logs", "db/wal");
  Fill({.rocksdb_options = "WAL_ttl_seconds=1000;wal_dir=" + wal_dir});
  REQUIRE_FALSE(FilesOf(wal_dir + "/archive").empty());
  WriteWholeFile(wal_dir + "/000001.log.trash", "row");
  std::filesystem::create_directory(path + "/lost");
  for (const char* name :
       {"/000002.sst.trash", "/000002.sst1.trash", "/000003.blob.trash", "/lost/000004.sst"}) {
    WriteWholeFile(path + name, "row");
  }
  if (wal_dir == path) std::filesystem::remove(path + "/CURRENT");
  REQUIRE_OK(Store::Destroy(path));
  CHECK_FALSE(std::filesystem::exists(path));
  if (wal_dir == logs) CHECK(std::filesystem::is_empty(logs));
}

TEST_CASE_METHOD(Doomed, "somebody else's archive stays") {
  std::filesystem::create_directories(copy + "/archive");
  WriteWholeFile(copy + "/archive/2026.log", "precious");
  CHECK(CodeOf(Store::Destroy(copy)) == StatusCode::kInvalidArgument);
  Fill({});
  std::filesystem::create_directory_symlink(copy + "/archive", path + "/archive");
  REQUIRE_OK(Store::Destroy(path));
  CHECK(FilesOf(copy + "/archive") == Rows{{"2026.log", "precious"}});
}

TEST_CASE_METHOD(Doomed, "a copy neither opens nor deletes the original's wal_dir") {
  Store store = Unwrap(Store::Open(path, with_wal_dir));
  REQUIRE_OK(store.Put("key", "value", kDurableWrite));
  ReplaceWithCopy(copy, path);
  const Rows before = FilesOf(logs, ".log");
  CHECK(CodeOf(Store::Open(copy, with_wal_dir)) == StatusCode::kBusy);
  REQUIRE_OK(Store::Destroy(copy));
  CHECK((FilesOf(logs, ".log") == before));

  REQUIRE_OK(store.Close());
  WriteWholeFile(logs + "/900000.log", "");
  ReplaceWithCopy(copy, path);
  CHECK_CONTAINS(MessageOf(Store::Open(copy, with_wal_dir)), "are those of");
}

TEST_CASE_METHOD(Doomed, "a copy under the original's name takes nothing with it") {
  Fill(with_wal_dir);
  REQUIRE_OK(Unwrap(Store::Open(path, with_wal_dir)).default_table().MoveTo(scratch / "ssd"));
  std::filesystem::rename(path, copy);
  ReplaceWithCopy(path, copy);
  const Rows before = FilesOf(logs);
  REQUIRE_OK(Store::Destroy(path));
  CHECK((FilesOf(logs) == before));
  CHECK(RowsOf(Unwrap(Store::Open(copy, with_wal_dir)).NewCursor()).size() == 2);
  REQUIRE_OK(Store::Destroy(copy));
  CHECK((std::filesystem::is_empty(logs) && std::filesystem::is_empty(scratch / "ssd")));
}

TEST_CASE_METHOD(Doomed, "a checkpoint leaves the log of a stock database") {
  rocksdb::Options options;
  options.wal_dir = logs;
  WithStockRocksDb(path, options, 1, [&](rocksdb::DB& db, auto&) {
    rocksdb::Checkpoint* checkpoint = nullptr;
    REQUIRE(rocksdb::Checkpoint::Create(&db, &checkpoint).ok());
    REQUIRE(std::unique_ptr<rocksdb::Checkpoint>(checkpoint)->CreateCheckpoint(copy).ok());
    REQUIRE(db.Put({}, "key", "value").ok());
    REQUIRE_OK(Store::Destroy(copy));
  });
  CHECK_FALSE(std::filesystem::exists(copy));
  CHECK(Unwrap(Unwrap(Store::Open(path, with_wal_dir)).Get("key")) == "value");
}

TEST_CASE_METHOD(Doomed, "a link that a store was destroyed through takes a new one") {
  Fill({});
  std::filesystem::create_directory_symlink(path, copy);
  REQUIRE_OK(Store::Destroy(copy + "/"));
  CHECK(RowsOf(Unwrap(Store::Open(copy)).NewCursor()).empty());
}

}  // namespace
}  // namespace warmstone
