#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "test/db/placement/rig.h"
#include "test/support/copy_directory.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

TEST_CASE_METHOD(PlacementRig, "a placed table and the log stay where they were put") {
  options.wal_directory = far;
  Start(near + "/../near/");
  CHECK(orders.directory() == near);
  CHECK(store->default_table().directory().empty());
  CHECK(CountFiles(near, ".sst") == 3);
  CHECK(CountFiles(path, ".sst") == 3);
  CHECK(CountFiles(path, ".log") == 0);
  CHECK(CountFiles(far, ".log") > 0);
  REQUIRE_OK(orders.SetPolicy(CachePolicy::kKeep));

  options.wal_directory.clear();
  Open();
  CheckRows(*store);
  CHECK(orders.directory() == near);
  CHECK(orders.policy() == CachePolicy::kKeep);
  CHECK(CountFiles(near, ".sst") == 4);  // What closing flushed, too.
  CHECK(CountFiles(path, ".log") == 0);
  REQUIRE_OK(store->Compact());
  Write();
  Close();
  CHECK(CountFiles(near, ".sst") == 2);
  CheckNoOrphans(path, {near, far});

  options.wal_directory = path;
  Open();
  CheckRows(*store);
  CHECK(CountFiles(path, ".log") > 0);
  Open();
  CHECK(fs::is_empty(far));
}

TEST_CASE_METHOD(PlacementRig, "a move takes files and their readers along") {
  const bool blobs = GENERATE(false, true);
  if (blobs) options.rocksdb_options += ";min_blob_size=0";
  Start("");
  Cursor early = orders.NewCursor();
  const Rows early_rows = rows;
  for (const std::string& directory : {near, far, far, std::string(), near}) {
    REQUIRE_OK(orders.MoveTo(directory));
    CHECK(orders.directory() == directory);
    CheckRows(*store);
    for (const std::string& other : {near, far}) {
      const int expected = other == directory ? 3 : 0;
      CHECK(CountFiles(other, ".sst") == expected);
      CHECK(CountFiles(other, ".blob") == (blobs ? expected : 0));
      CHECK(CountOpenFiles(other, ".sst") == expected);
    }
    CHECK(CountOpenFiles(path, ".sst") == (directory.empty() ? 6 : 3));
    CheckNoOrphans(path, {near, far});
  }
  CHECK(fs::is_empty(far));
  const Rows seen_early = RowsOf(std::move(early));
  CHECK(seen_early == early_rows);
  Open();
  CheckRows(*store);
}

TEST_CASE_METHOD(PlacementRig, "a move keeps up with flushes and compactions") {
  options.rocksdb_options = "level0_file_num_compaction_trigger=2";
  Start(near);
  std::atomic<int> failures = 0;
  for (int round = 0; round < 10; ++round) {
    const std::string& from = round % 2 == 0 ? near : far;
    const std::string& to = round % 2 == 0 ? far : near;
    std::atomic<bool> moved = false;
    std::jthread mover([&] {
      if (!orders.MoveTo(to).ok()) ++failures;
      moved = true;
    });
    while (!moved) WriteFile();
    mover.join();
    CheckRows(*store);
    // Before the next open, which would gather any file that was left behind.
    Close();
    CHECK(CountFiles(from, ".sst") == 0);
    Open();
  }
  CHECK(failures == 0);
  Close();
  CHECK(CountFiles(far, ".sst") == 0);
  CheckNoOrphans(path, {near, far});
}

TEST_CASE_METHOD(PlacementRig, "a move waits for a file that has been begun in the old directory") {
  struct SlowToCreate final : rocksdb::FileSystemWrapper {
    using FileSystemWrapper::FileSystemWrapper;
    const char* Name() const override { return "SlowToCreate"; }
    rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& how,
                                      std::unique_ptr<rocksdb::FSWritableFile>* file,
                                      rocksdb::IODebugContext* debug) override {
      if (name.ends_with(".sst") && armed.exchange(false)) hold();
      return target()->NewWritableFile(name, how, file, debug);
    }
    std::atomic<bool> armed = false;
    std::function<void()> hold;
  };
  const auto slow = std::make_shared<SlowToCreate>(disk);
  environment.file_system = slow;
  const bool homeward = GENERATE(false, true);
  const std::string to = homeward ? "" : near;
  Start(homeward ? near : "");
  REQUIRE_OK(store->Flush());
  REQUIRE_OK(orders.Put("new", rows["new"] = "row"));
  slow->hold = [&] {
    while (orders.directory() != to) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  };
  slow->armed = true;
  Status flushed;
  std::jthread flusher([&] { flushed = store->Flush(); });
  while (slow->armed) std::this_thread::yield();
  CHECK_OK(orders.MoveTo(to));
  flusher.join();
  CHECK_OK(flushed);
  CHECK(CountFiles(near, ".sst") == (homeward ? 0 : 5));
  Open();
  CheckRows(*store);
}

TEST_CASE_METHOD(PlacementRig, "a move may meet a drop or a close") {
  const bool drop = GENERATE(false, true);
  Start(near);
  Status last;
  std::atomic<int> moves = 0;
  std::jthread mover([&] {
    do {
      last = orders.MoveTo(++moves % 2 == 0 ? near : far);
    } while (last.ok());
    moves = 1000;
  });
  while (moves < 3) std::this_thread::yield();
  CHECK_OK(drop ? store->DropTable("orders") : store->Close());
  mover.join();
  CHECK(last.code() == (drop ? StatusCode::kInvalidArgument : StatusCode::kClosed));
  Open();
  if (!drop) CheckRows(*store);
  CheckNoOrphans(path, {near, far});
  CHECK(CountFiles(near, ".sst") + CountFiles(far, ".sst") == (drop ? 0 : 4));
}

TEST_CASE_METHOD(PlacementRig, "dropping and destroying take placed files and nothing else") {
  options.wal_directory = near;
  Start(far);
  WriteWholeFile(near + "/000001.log", "somebody else's");
  REQUIRE_OK(store->DropTable("orders"));
  CHECK(fs::is_empty(far));
  orders = Unwrap(store->CreateTable("orders"));
  WriteFile();
  CHECK(fs::is_empty(far));
  REQUIRE_OK(orders.MoveTo(far));
  CHECK(CodeOf(Store::Destroy(path)) == StatusCode::kBusy);
  Close();
  REQUIRE_OK(Store::Destroy(path));
  CHECK_FALSE(fs::exists(path));
  CHECK(fs::is_empty(far));
  CHECK(CountFiles(near) == 1);
}

TEST_CASE_METHOD(PlacementRig, "a directory that does not suit is refused") {
  options.flash.devices = {{root + "/flash", 8 * kMiB}};
  Start(near);
  WriteWholeFile(root + "/file", "");
  for (const std::string& bad :
       {root + "/flash", root + "/flash/in", path + "/in", root + "/file", root + "/no/parent"}) {
    CHECK_CONTAINS(MessageOf(orders.MoveTo(bad)), bad);
    CHECK_CONTAINS(MessageOf(store->CreateTable("other", {.directory = bad})), bad);
    CHECK_CONTAINS(
        MessageOf(Store::Open(root + "/new", {.flash = {}, .wal_directory = root + "/file"})),
        root + "/file");
  }
  CHECK(CodeOf(orders.MoveTo(std::string("a\0b", 3))) == StatusCode::kInvalidArgument);
  CHECK(CodeOf(store->CreateTable("orders", {.directory = far})) == StatusCode::kAlreadyExists);
  CHECK(CodeOf(Store::Open(root + "/new",
                           {.wal_directory = far, .rocksdb_options = "wal_dir=" + near})) ==
        StatusCode::kInvalidArgument);
  CHECK_FALSE(fs::exists(root + "/new"));
  CHECK(orders.directory() == near);
  CHECK(store->TableNames().size() == 2);
  CheckNoOrphans(path, {near, far});
}

TEST_CASE_METHOD(PlacementRig, "a missing directory is named, and nothing is lost") {
  options.wal_directory = far;
  Start(near);
  Close();
  const std::string missing = GENERATE(false, true) ? near : far;
  const Rows before = FilesOf(path, "WARMSTONE");
  fs::rename(missing, root + "/unmounted");
  const bool mount_point_stays = GENERATE(false, true);
  if (mount_point_stays) fs::create_directory(missing);
  for (const Status& status : {TryToOpen(), Store::Open(path, FollowerOptions()).status()}) {
    CHECK(status.code() == StatusCode::kIoError);
    CHECK_CONTAINS(status.message(), missing);
  }
  CHECK(FilesOf(path, "WARMSTONE") == before);
  CHECK((mount_point_stays ? fs::is_empty(missing) : !fs::exists(missing)));
  fs::rename(root + "/unmounted", missing);
  Open();
  CheckRows(*store);

  fs::rename(missing, root + "/unmounted");
  REQUIRE_OK(orders.Put("0", rows["0"]));
  const Status flushed = store->Flush();
  CHECK_CONTAINS(MessageOf(flushed.ok() ? orders.Put("0", rows["0"]) : flushed), missing);
  fs::rename(root + "/unmounted", missing);
  WriteFile();
  Open();
  CheckRows(*store);
}

TEST_CASE_METHOD(PlacementRig, "a lost log is an error, and a lost link costs no placed file") {
  options.wal_directory = far;
  Start(near);
  // As a kill leaves them.
  for (const std::string& directory : {path, near, far})
    ReplaceWithCopy(directory + "~", directory);
  Close();
  for (const std::string& directory : {path, near, far})
    ReplaceWithCopy(directory, directory + "~");
  fs::path log;
  fs::path link;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.path().extension() == ".log") log = fs::read_symlink(entry);
    if (entry.path().extension() == ".sst" && entry.is_symlink()) link = entry;
  }
  fs::rename(log, root + "/aside");
  CHECK_CONTAINS(MessageOf(TryToOpen()), log.string());
  fs::rename(root + "/aside", log);

  fs::rename(link, root + "/aside");
  CHECK_FALSE(TryToOpen().ok());
  fs::rename(root + "/aside", link);
  Open();
  CheckRows(*store);
}

TEST_CASE_METHOD(PlacementRig, "two stores share a directory") {
  options.wal_directory = near;
  Start(near);
  PlacementRig other;
  other.options.wal_directory = near;
  other.writes = 100;
  other.Start(near);
  Open();
  other.Open();
  CheckRows(*store);
  other.CheckRows(*other.store);
  other.Close();
  REQUIRE_OK(Store::Destroy(other.path));
  Open();
  CheckRows(*store);
  CheckNoOrphans(path, {near});
}

TEST_CASE_METHOD(PlacementRig, "a copy never touches the original's placed files") {
  options.wal_directory = far;
  Start(near);
  Close();
  const std::string copy = root + "/copy";
  SECTION("one that keeps the links is refused") {
    fs::copy(path, copy, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    const Status status = Store::Open(copy).status();
    CHECK(status.code() == StatusCode::kBusy);
    CHECK_CONTAINS(status.message(), "is a copy of " + path);
  }
  SECTION("so is one that skips them") {
    REQUIRE_OK(Unwrap(OpenStore(path, {}, environment)).OpenTable("orders")->MoveTo(""));
    fs::copy(path, copy, fs::copy_options::recursive | fs::copy_options::skip_symlinks);
    CHECK_CONTAINS(MessageOf(Store::Open(copy)), "lost its links to the log in " + far);
  }
  SECTION("one that follows them stands alone") {
    fs::copy(path, copy, fs::copy_options::recursive);
    Store alone = Unwrap(OpenStore(copy, {}, environment));
    CHECK(Unwrap(alone.OpenTable("orders")).directory().empty());
    REQUIRE_OK(alone.Compact());
    CheckRows(alone);
    CheckNoOrphans(copy, {});
  }
  REQUIRE_OK(Store::Destroy(copy));
  CHECK_FALSE(fs::exists(copy));
  Open();
  CheckRows(*store);
  CheckNoOrphans(path, {near, far});
}

TEST_CASE_METHOD(PlacementRig, "a renamed store keeps its placed files") {
  Start(near);
  Close();
  fs::rename(path, root + "/renamed");
  Open();  // Another store, under the old name.
  if (GENERATE(false, true)) CheckRows(Unwrap(OpenStore(root + "/renamed", {}, environment)));
  REQUIRE_OK(Store::Destroy(root + "/renamed"));
  CHECK(fs::is_empty(near));
}

TEST_CASE_METHOD(PlacementRig, "an outdated copy does not take a renamed store's files") {
  Start(near);
  Close();
  fs::copy(path, root + "/copy", fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  Open();
  WriteFile();
  Close();
  fs::rename(path, root + "/renamed");
  const std::string copy = GENERATE(false, true) ? path : root + "/copy";
  fs::rename(root + "/copy", copy);
  CHECK_CONTAINS(MessageOf(Store::Open(copy)), "outdated copy");
  REQUIRE_OK(Store::Destroy(copy));
  CheckRows(Unwrap(OpenStore(root + "/renamed", {}, environment)));
}

TEST_CASE_METHOD(PlacementRig, "a store with direct I/O moves only where that works") {
  struct NoDirectIoFar final : rocksdb::FileSystemWrapper {
    using FileSystemWrapper::FileSystemWrapper;
    const char* Name() const override { return "NoDirectIoFar"; }
    rocksdb::IOStatus NewRandomAccessFile(const std::string& name, const rocksdb::FileOptions& how,
                                          std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                          rocksdb::IODebugContext* debug) override {
      if (how.use_direct_reads && name.find("/far away/") != name.npos)
        return rocksdb::IOStatus::IOError("refused");
      return target()->NewRandomAccessFile(name, {}, file, debug);
    }
  };
  environment.file_system = std::make_shared<NoDirectIoFar>(disk);
  options.direct_reads = true;
  Start(near);
  CHECK_CONTAINS(MessageOf(orders.MoveTo(far)), "direct I/O, which fails in " + far);
  CHECK_FALSE(store->CreateTable("other", {.directory = far}).ok());
  CHECK(orders.directory() == near);
  CHECK(fs::is_empty(far));
}

TEST_CASE_METHOD(PlacementRig, "a follower reads through moves") {
  options.wal_directory = far;
  Start(near);
  Store follower = Unwrap(Store::Open(path, FollowerOptions()));
  const Table followed = Unwrap(follower.OpenTable("orders"));
  CHECK(followed.directory() == near);
  CHECK(CodeOf(followed.MoveTo(far)) == StatusCode::kNotSupported);
  REQUIRE_OK(orders.MoveTo(far));
  CheckRows(follower);
  Write();
  REQUIRE_OK(follower.CatchUp());
  CheckRows(follower);
  CHECK(followed.directory() == far);
  CHECK(CountOpenFiles(near, ".sst") == 0);
}

TEST_CASE_METHOD(PlacementRig, "flash keeps no copy of what lies on its own file system") {
  options.flash = WithFlash(root + "/flash").flash;
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks);
  Start(near);
  REQUIRE_OK(store->Flush());
  const auto hits_of_reading = [&] {
    const uint64_t before = store->GetStatistics().flash.hits;
    for (int pass = 0; pass < 3; ++pass) {
      for (const auto& [key, value] : rows) REQUIRE(Unwrap(orders.Get(key)) == value);
    }
    return store->GetStatistics().flash.hits - before;
  };
  CHECK(hits_of_reading() == 0);
  CHECK(orders.policy() == CachePolicy::kDefault);
  REQUIRE_OK(orders.SetPolicy(CachePolicy::kKeep));
  CHECK(hits_of_reading() > 0);
  REQUIRE_OK(orders.SetPolicy(CachePolicy::kDefault));
  REQUIRE_OK(orders.MoveTo(""));
  CHECK(hits_of_reading() > 0);
}

}  // namespace
}  // namespace warmstone
