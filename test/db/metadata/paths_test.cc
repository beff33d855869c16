// A store keeps its lock and its directory, whatever becomes of the paths to them.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <optional>

#include "db/store/core/store_environment.h"
#include "db/store/metadata/directory_lock.h"
#include "db/store/metadata/home_file_system.h"
#include "test/db/stock_database.h"
#include "test/db/store_helpers.h"
#include "test/support/copy_directory.h"
#include "test/support/run_program.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

struct Paths {
  static void CheckLocked(const std::string& directory) {
    CHECK_CONTAINS(RunProgram({STORE_CHILD_PATH, directory, "key"}).err, "Busy: " + directory);
    CHECK(CodeOf(Store::Open(directory)) == StatusCode::kBusy);
    CHECK(CodeOf(Store::Destroy(directory)) == StatusCode::kBusy);
  }

  static void Write(Store& store, const std::string& value) {
    REQUIRE_OK(store.Put("key", value));
    REQUIRE_OK(store.Compact());
  }

  ScratchDirectory scratch;
  const std::string root = fs::canonical(scratch.path());
  const std::string path = root + "/db";
  const std::string other = root + "/other";
};

TEST_CASE_METHOD(Paths, "the lock outlasts a copy and a renaming of the directory") {
  const Store store = Unwrap(Store::Open(path));
  ReplaceWithCopy(root + "/copy", path);
  ReadWholeFile(path + "/LOCK");
  CheckLocked(path);
  fs::rename(path, other);
  CheckLocked(other);
  CheckLocked(other);
}

TEST_CASE_METHOD(Paths, "a store and a stock RocksDB in one process shut each other out") {
  WithStockRocksDb(path, {}, 1, [&](rocksdb::DB&, auto&) {
    CheckLocked(path);
    CheckLocked(path);  // A refusal has not cost RocksDB its lock.
  });
  const Store store = Unwrap(Store::Open(path));
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  CHECK_CONTAINS(MessageOf(OpenRocksDb(OpenAs::kPrimary, {}, path, {{"default", {}}}, handles)),
                 "LOCK");
  CheckLocked(path);
}

TEST_CASE_METHOD(Paths, "a forked child neither releases the lock nor keeps it") {
  const Directory home(*rocksdb::FileSystem::Default(), root);
  std::unique_ptr<DirectoryLock> lock = Unwrap(DirectoryLock::Take(home));
  const pid_t releaser = ::fork();
  if (releaser == 0) {
    lock.reset();
    ::_exit(0);
  }
  ::waitpid(releaser, nullptr, 0);
  CHECK(CodeOf(DirectoryLock::Take(home)) == StatusCode::kBusy);
  lock.reset();

  // The holder dies, and its child lives until the pipe closes.
  std::array<int, 2> alive{};
  std::array<int, 2> started{};
  REQUIRE((::pipe(alive.data()) == 0 && ::pipe(started.data()) == 0));
  char byte = 0;
  const pid_t holder = ::fork();
  if (holder == 0) {
    ::close(alive[1]);
    const auto held = DirectoryLock::Take(home);
    if (::fork() == 0 && ::write(started[1], &byte, 1) == 1)
      ::_exit(::read(alive[0], &byte, 1) == 0 ? 0 : 1);
    ::_exit(held.ok() ? 0 : 1);
  }
  int outcome = -1;
  ::waitpid(holder, &outcome, 0);
  CHECK(outcome == 0);
  CHECK(::read(started[0], &byte, 1) == 1);
  CHECK_OK(DirectoryLock::Take(home));
  for (const int end : {alive[0], alive[1], started[0], started[1]}) ::close(end);
}

TEST_CASE_METHOD(Paths, "links and the working directory count only at the open") {
  const fs::path start = fs::current_path();
  for (const char* colour : {"/blue", "/green"}) fs::create_directory(root + colour);
  Options options;
  options.rocksdb_options = "db_log_dir=now/info";
  const bool placed = GENERATE(false, true);
  (placed ? options.wal_directory : options.rocksdb_options) +=
      placed ? "now/log" : ";wal_dir=now/log";

  fs::current_path(root);
  fs::create_directory_symlink("blue", "now");
  Result<Store> store = Store::Open("now/db", options);
  const Status moved = store.ok() ? store->default_table().MoveTo("now/ssd") : Status();
  Result<Store> follower = Store::Open("now/db", FollowerOptions(options));
  fs::remove("now");
  fs::create_directory_symlink("green", "now");
  fs::current_path(start);

  REQUIRE_OK(store);
  REQUIRE_OK(moved);
  REQUIRE_OK(follower);
  Write(*store, "blue");
  REQUIRE_OK(follower->CatchUp());
  CHECK(Unwrap(follower->Get("key")) == "blue");
  REQUIRE_OK(store->Backup(other));
  REQUIRE_OK(store->Close());
  CHECK(fs::is_empty(root + "/green"));
  CHECK(Unwrap(Unwrap(Store::Open(other, FollowerOptions())).Get("key")) == "blue");
}

TEST_CASE_METHOD(Paths, "a store whose path another has taken harms neither") {
  Options options;
  if (GENERATE(false, true)) options.wal_directory = root + "/log";
  Store first = Unwrap(Store::Open(path, options));
  Write(first, "first");
  fs::rename(path, other);
  {
    Store second = Unwrap(Store::Open(path));
    Write(second, "second");
  }
  const Rows before = FilesOf(path);

  Rows acknowledged = {{"key", "first"}};
  for (const char* key : {"a", "b", "c"}) {
    if (first.Put(key, "late", kDurableWrite).ok()) acknowledged[key] = "late";
    CHECK_CONTAINS(MessageOf(first.Compact()), path + " was moved");
  }
  CHECK(acknowledged.contains("a"));
  CHECK_FALSE(first.CreateTable("new").ok());
  CHECK_FALSE(first.default_table().MoveTo(root + "/ssd").ok());
  CHECK_FALSE(first.Backup(root + "/backup").ok());
  CHECK(Unwrap(first.Get("key")) == "first");
  static_cast<void>(first.Close());

  CHECK((FilesOf(path) == before));
  CHECK(RowsOf(Unwrap(Store::Open(other)).NewCursor()) == acknowledged);
}

TEST_CASE_METHOD(Paths, "a follower takes no other store for its own while that exists") {
  REQUIRE_OK(Unwrap(Store::Open(path)).Put("key", "first"));
  Store follower = Unwrap(Store::Open(path, FollowerOptions()));
  fs::rename(path, other);
  REQUIRE_OK(Unwrap(Store::Open(path)).Put("key", "second"));
  CHECK_CONTAINS(MessageOf(follower.CatchUp()), path + " was moved");
  CHECK(Unwrap(follower.Get("key")) == "first");
  REQUIRE_OK(Store::Destroy(other));
  REQUIRE_OK(follower.CatchUp());
  CHECK(Unwrap(follower.Get("key")) == "second");
}

TEST_CASE_METHOD(Paths, "a store that is moved back goes on") {
  Store store = Unwrap(Store::Open(path));
  REQUIRE_OK(store.Put("early", "kept"));
  fs::rename(path, other);
  CHECK_CONTAINS(MessageOf(store.Flush()), path + " was moved");
  CHECK_FALSE(fs::exists(path));
  fs::rename(other, path);
  Write(store, "late");
  REQUIRE_OK(store.Close());
  CHECK(RowsOf(Unwrap(Store::Open(path)).NewCursor()) == Rows{{"early", "kept"}, {"key", "late"}});
}

TEST_CASE_METHOD(Paths, "a store whose files were deleted leaves its successor alone") {
  Store first = Unwrap(Store::Open(path, {.record_workload = false}));
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) fs::remove(entry);
  REQUIRE_OK(Unwrap(Store::Open(path)).Put("key", "second", kUnloggedWrite));
  const Rows before = FilesOf(path);
  REQUIRE_OK(first.Put("key", "first"));
  CHECK_CONTAINS(MessageOf(first.Flush()), "LOCK was replaced");
  static_cast<void>(first.Close());
  CHECK((FilesOf(path) == before));
}

TEST_CASE_METHOD(Paths, "a reader's file system refuses every change") {
  const std::string file = root + "/file";
  WriteWholeFile(file, "bytes");
  fs::create_directory(path);
  const auto files = std::make_shared<HomeFileSystem>(nullptr, root);
  files->RefuseChanges();
  std::unique_ptr<rocksdb::FSWritableFile> writable;
  std::unique_ptr<rocksdb::FSRandomRWFile> both_ways;
  std::unique_ptr<rocksdb::MemoryMappedFileBuffer> mapped;
  std::shared_ptr<rocksdb::Logger> logger;
  rocksdb::FileLock* lock = nullptr;
  for (const rocksdb::IOStatus& status :
       {files->NewWritableFile(file, {}, &writable, nullptr),
        files->ReopenWritableFile(file, {}, &writable, nullptr),
        files->ReuseWritableFile(other, file, {}, &writable, nullptr),
        files->NewRandomRWFile(file, {}, &both_ways, nullptr),
        files->NewMemoryMappedFileBuffer(file, &mapped),
        files->NewLogger(file, {}, &logger, nullptr), files->LockFile(other, {}, &lock, nullptr),
        files->Truncate(file, 0, {}, nullptr), files->RenameFile(file, other, {}, nullptr),
        files->LinkFile(file, other, {}, nullptr), files->DeleteFile(file, {}, nullptr),
        files->DeleteDir(path, {}, nullptr), files->CreateDir(other, {}, nullptr),
        files->CreateDirIfMissing(other, {}, nullptr)}) {
    CHECK(status.IsNotSupported());
  }
  CHECK(Unwrap(Directory(*files, root).Read("file")) == "bytes");
  CHECK(Unwrap(Directory(*files, root).List()).size() == 2);
}

TEST_CASE_METHOD(Paths, "readers leave a writer's trash and unfinished files") {
  Store store = Unwrap(Store::Open(path, {.record_workload = false}));
  Write(store, "value");
  REQUIRE_OK(store.Close());
  for (const char* name : {"/000002.sst", "/900000.sst", "/000003.sst.trash"})
    WriteWholeFile(path + name, "begun");
  const Rows before = FilesOf(path);
  REQUIRE_OK(Unwrap(Store::Open(path, FollowerOptions())).Backup(other));
  REQUIRE_OK(Store::CheckDirectory(path));
  CHECK((FilesOf(path) == before));
}

}  // namespace
}  // namespace warmstone
