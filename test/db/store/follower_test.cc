#include <rocksdb/file_system.h>

#include <atomic>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/copy_directory.h"
#include "test/support/run_program.h"

namespace warmstone {
namespace {

struct WriterAndFollower {
  ScratchDirectory scratch;
  std::string path = scratch / "db";
  Store writer = Unwrap(Store::Open(path));
  Store follower = Unwrap(Store::Open(path, FollowerOptions()));
};

TEST_CASE_METHOD(WriterAndFollower, "a follower sees writes when it catches up, and only then") {
  REQUIRE_OK(writer.Put("key", "1"));
  CHECK(follower.Get("key").status().not_found());
  REQUIRE_OK(follower.CatchUp());
  CHECK(Unwrap(follower.Get("key")) == "1");

  // The follower has the old value in a memtable, and the log with the new one is gone.
  REQUIRE_OK(writer.Put("key", "2"));
  REQUIRE_OK(writer.Compact());
  CHECK(Unwrap(follower.Get("key")) == "1");
  REQUIRE_OK(follower.CatchUp());
  CHECK(Unwrap(follower.Get("key")) == "2");

  REQUIRE_OK(writer.Close());
  writer = Unwrap(Store::Open(path));
  REQUIRE_OK(writer.DeleteRange("a", "z"));
  REQUIRE_OK(writer.CatchUp());
  REQUIRE_OK(follower.CatchUp());
  CHECK(RowsOf(follower.NewCursor()).empty());
}

TEST_CASE_METHOD(WriterAndFollower, "a follower reads blob files, also once others have gone") {
  const auto large = [](char filler) { return std::string(100'000, filler); };
  for (const char* key : {"kept", "replaced"}) {
    REQUIRE_OK(writer.Put(key, large('a')));
    REQUIRE_OK(writer.Flush());
  }
  REQUIRE_OK(writer.Put("replaced", large('b')));
  REQUIRE_OK(writer.Compact());
  REQUIRE(FilesOf(path, ".blob").size() == 2);
  REQUIRE_OK(follower.CatchUp());
  CHECK(RowsOf(follower.NewCursor()) == Rows{{"kept", large('a')}, {"replaced", large('b')}});

  const Snapshot before = Unwrap(follower.NewSnapshot());
  REQUIRE_OK(writer.DeleteRange("a", "z"));
  REQUIRE_OK(writer.Compact());
  REQUIRE_OK(follower.CatchUp());
  CHECK(RowsOf(follower.NewCursor()).empty());
  CHECK(Unwrap(follower.Get("kept", {before})) == large('a'));
}

TEST_CASE_METHOD(WriterAndFollower, "a follower keeps up with a table that was made many times") {
  for (int round = 0; round < 20; ++round) {
    const Table table = Unwrap(writer.CreateTable("t"));
    for (const std::string value : {"after opening anew", "with only the log grown"}) {
      REQUIRE_OK(table.Put("key", value));
      REQUIRE_OK(follower.CatchUp());
      CHECK(Unwrap(Unwrap(follower.OpenTable("t")).Get("key")) == value);
    }
    REQUIRE_OK(writer.Flush());
    REQUIRE_OK(writer.DropTable("t"));
  }
}

TEST_CASE_METHOD(WriterAndFollower, "a follower learns of tables and policies") {
  REQUIRE_OK(Unwrap(writer.CreateTable("t", {CachePolicy::kKeep})).Put("key", "old"));
  REQUIRE_OK(follower.CatchUp());
  const Table table = Unwrap(follower.OpenTable("t"));
  CHECK(table.policy() == CachePolicy::kKeep);
  REQUIRE_OK(Unwrap(writer.OpenTable("t")).SetPolicy(CachePolicy::kNone));
  REQUIRE_OK(writer.Flush());
  REQUIRE_OK(follower.CatchUp());
  CHECK(table.policy() == CachePolicy::kNone);
  CHECK(Unwrap(table.Get("key")) == "old");

  REQUIRE_OK(writer.DropTable("t"));
  REQUIRE_OK(Unwrap(writer.CreateTable("t")).Put("key", "new"));
  REQUIRE_OK(follower.CatchUp());
  CHECK(CodeOf(table.Get("key")) == StatusCode::kInvalidArgument);
  CHECK(Unwrap(Unwrap(follower.OpenTable("t")).Get("key")) == "new");
}

TEST_CASE_METHOD(WriterAndFollower, "a follower's snapshots and cursors stay at their moment") {
  REQUIRE_OK(writer.Put("key", "old"));
  REQUIRE_OK(follower.CatchUp());
  Cursor cursor = follower.NewCursor();
  const Snapshot snapshot = Unwrap(follower.NewSnapshot());
  REQUIRE_OK(writer.Put("key", "new"));
  REQUIRE_OK(follower.CatchUp());
  REQUIRE_OK(Unwrap(writer.CreateTable("later")).Put("key", "new"));
  REQUIRE_OK(follower.CatchUp());

  CHECK(Unwrap(follower.Get("key")) == "new");
  CHECK(Unwrap(follower.Get("key", {snapshot})) == "old");
  const Rows seen = RowsOf(std::move(cursor));
  CHECK(seen == Rows{{"key", "old"}});
  CHECK(RowsOf(follower.NewCursor({.snapshot = snapshot})) == Rows{{"key", "old"}});
  const Table later = Unwrap(follower.OpenTable("later"));
  CHECK(later.Get("key", {snapshot}).status().not_found());
  CHECK(RowsOf(later.NewCursor({.snapshot = snapshot})).empty());
  CHECK_OK(follower.Close());
}

TEST_CASE_METHOD(WriterAndFollower, "a follower writes nothing") {
  REQUIRE_OK(writer.CreateTable("t"));
  REQUIRE_OK(writer.Put("key", "value"));
  REQUIRE_OK(writer.Close());
  const Rows files = FilesOf(path);
  REQUIRE_OK(follower.CatchUp());
  for (const Status& status :
       {follower.Put("key", ""), follower.Write(Batch()), follower.Flush(), follower.Compact(),
        follower.CreateTable("u").status(), follower.DropTable("t"),
        follower.default_table().SetPolicy(CachePolicy::kKeep)}) {
    CHECK(status.code() == StatusCode::kNotSupported);
  }
  CHECK_OK(follower.GetRocksDbProperty("rocksdb.stats"));
  REQUIRE_OK(follower.Close());
  CHECK((FilesOf(path) == files));
}

// After write n, "count" is n and the keys from 1 to n exist. Returns n, or -1 if they do not.
int MomentOf(const Store& store) {
  int count = 0;
  int keys = 0;
  Cursor cursor = store.NewCursor();
  for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
    if (cursor.key() == "count") {
      count = std::stoi(std::string(cursor.value()));
    } else {
      ++keys;
    }
  }
  return cursor.status().ok() && keys == count ? count : -1;
}

TEST_CASE_METHOD(WriterAndFollower, "beside a busy writer, a follower sees only true moments") {
  constexpr int kWrites = 3000;
  std::atomic<int> written = 0;
  Status write_status;
  std::thread writing([&] {
    for (int n = 1; n <= kWrites; written = n++) {
      Batch batch;
      batch.Put(std::to_string(n), "");
      batch.Put("count", std::to_string(n));
      if (write_status.ok()) write_status = writer.Write(batch);
      if (write_status.ok() && n % 70 == 0) write_status = writer.Flush();
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  });
  bool only_forward = true;
  std::thread reading([&] {
    for (int last = 0; written < kWrites; std::this_thread::yield()) {
      const int moment = MomentOf(follower);
      only_forward &= moment >= std::exchange(last, moment);
    }
  });
  for (int known = 0; known < kWrites;) {
    known = written;
    CHECK_OK(follower.CatchUp());
    CHECK(MomentOf(follower) >= known);
  }
  writing.join();
  reading.join();
  CHECK_OK(write_status);
  CHECK(only_forward);
}

TEST_CASE("a follower reads a log that a power loss left ending in zeros, as the writer would") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  // One record fills its block but for some padding, one spans blocks, and all end in zeros.
  const Rows rows = {
      {"a", std::string(32'740, '\0')}, {"b", std::string(70'000, '\0')}, {"c", {'\0'}}};
  Store writer = Unwrap(Store::Open(scratch / "running"));
  for (const auto& [key, value] : rows) REQUIRE_OK(writer.Put(key, value));
  REQUIRE_OK(writer.Put("last", std::string(100, '.')));
  ReplaceWithCopy(path, scratch / "running");
  std::filesystem::remove(path + "/WARMSTONE.synced");  // As stock RocksDB leaves it.
  const auto [name, log] = *FilesOf(path, ".log").rbegin();

  const size_t last_record = log.rfind("last") - 21;
  for (size_t cut = last_record; cut < log.size(); cut += 5) {
    CAPTURE(cut);
    WriteWholeFile(path + "/" + name, log.substr(0, cut) + std::string(40'000, '\0'));
    const Store follower = Unwrap(Store::Open(path, FollowerOptions()));
    CHECK(RowsOf(follower.NewCursor()) == rows);
  }

  std::string damaged = log;
  damaged[log.size() - 50] = 1;
  WriteWholeFile(path + "/" + name, damaged);
  CHECK(CodeOf(Store::Open(path, FollowerOptions())) == StatusCode::kCorruption);
}

// Calls `interrupt` just before CURRENT is opened for the nth time.
struct InterruptedFiles : rocksdb::FileSystemWrapper {
  InterruptedFiles() : FileSystemWrapper(Default()) {}
  const char* Name() const override { return "InterruptedFiles"; }
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                      rocksdb::IODebugContext* debug) override {
    if (path.ends_with("/CURRENT") && --nth == 0) interrupt();
    return target()->NewSequentialFile(path, options, file, debug);
  }

  int nth = 0;
  std::function<void()> interrupt;
};

TEST_CASE("a writer may open at any moment while a follower opens or catches up") {
  const ScratchDirectory scratch;
  const auto files = std::make_shared<InterruptedFiles>();
  files->interrupt = [&] { REQUIRE_OK(Unwrap(Store::Open(scratch / "db")).Put("key", "value")); };
  files->interrupt();
  int moments = 0;
  while (files->nth <= 0) {
    files->nth = ++moments;
    Store follower = Unwrap(OpenStore(scratch / "db", FollowerOptions(), {.file_system = files}));
    REQUIRE_OK(follower.CatchUp());
    CHECK(Unwrap(follower.Get("key")) == "value");
  }
  CHECK(moments > 4);
}

TEST_CASE("the example's followers, in processes of their own, find every order") {
  const ScratchDirectory scratch;
  const ProgramResult result = RunProgram({FOLLOWERS_PATH, scratch.path()});
  CHECK(result.err.empty());
  CHECK(result.exit_status == 0);
  CHECK_CONTAINS(result.out, "follower-1 found 5000 of 5000");
  CHECK_CONTAINS(result.out, "follower-2 found 5000 of 5000");
  CHECK(result.out.find("with 0 reads") == std::string::npos);
}

}  // namespace
}  // namespace warmstone
