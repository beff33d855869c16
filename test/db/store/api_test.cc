#include <sys/mman.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "test/db/store_helpers.h"

namespace warmstone {
namespace {

using namespace std::string_literals;

struct OpenedStore {
  void Reopen() {
    REQUIRE_OK(store.Close());
    store = Unwrap(Store::Open(path));
  }

  ScratchDirectory scratch;
  std::string path = scratch / "db";
  Store store = Unwrap(Store::Open(path));
};

TEST_CASE_METHOD(OpenedStore, "keys and values are any bytes, or none") {
  const Rows rows = {{"", "empty key"}, {"\0\xff"s, "\0"s}, {"empty value", ""}};
  for (const auto& [key, value] : rows) REQUIRE_OK(store.Put(key, value));
  REQUIRE_OK(store.Delete("absent"));
  CHECK(Unwrap(store.Get({})) == "empty key");
  REQUIRE_OK(store.Flush());
  Reopen();
  CHECK(RowsOf(store.NewCursor()) == rows);
  CHECK(Unwrap(store.Get("empty value")).empty());
  CHECK(store.Get("absent").status().not_found());
  CHECK(store.MultiGet({}).empty());
  REQUIRE_OK(store.DeleteRange({}, "a"));
  CHECK(RowsOf(store.NewCursor()) == Rows{{"empty value", ""}});
}

TEST_CASE_METHOD(OpenedStore, "input past a limit is refused by name") {
  const std::string longest(kMaxKeyBytes, 'k');
  const std::string too_long = longest + "k";
  REQUIRE_OK(store.Put(longest, "fits"));
  for (const Status& status : {store.Put(too_long, ""), store.Delete(too_long),
                               store.DeleteRange("", too_long), store.Get(too_long).status()}) {
    CHECK(status.code() == StatusCode::kInvalidArgument);
    CHECK_CONTAINS(status.message(), "64 KiB");
  }
  const auto results = store.MultiGet(std::array<std::string_view, 2>{too_long, longest});
  CHECK(CodeOf(results[0]) == StatusCode::kInvalidArgument);
  CHECK(Unwrap(results[1]) == "fits");

  // Unreadable pages: the refusal comes before any copying.
  const size_t bytes = kMaxValueBytes + 1;
  void* const pages = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(pages != MAP_FAILED);
  CHECK_CONTAINS(MessageOf(store.Put("key", {static_cast<char*>(pages), bytes})), "1 GiB");
  munmap(pages, bytes);
}

TEST_CASE_METHOD(OpenedStore, "a batch with any bad input changes nothing") {
  Store other = Unwrap(Store::Open(scratch / "other"));
  const Table doomed = Unwrap(store.CreateTable("doomed"));
  std::array<Batch, 5> batches;
  for (Batch& batch : batches) batch.Put("key", "value");
  batches[0].DeleteRange("z", "a");
  batches[1].Put(Table(), "key", "value");
  batches[2].Put(other.default_table(), "key", "value");
  batches[3].Put(doomed, "key", "value");
  REQUIRE_OK(store.DropTable("doomed"));
  batches[4].Delete(doomed, "key");
  for (const Batch& batch : batches) {
    CHECK(batch.count() == 2);
    CHECK(CodeOf(store.Write(batch)) == StatusCode::kInvalidArgument);
  }
  CHECK(RowsOf(store.NewCursor()).empty());

  batches[0].Clear();
  batches[0].Put("key", "value");
  REQUIRE_OK(store.Write(batches[0]));
  REQUIRE_OK(store.Write(Batch(), kDurableWrite));
  CHECK(Unwrap(store.Get("key")) == "value");
}

TEST_CASE_METHOD(OpenedStore, "reversed ranges and foreign snapshots are statuses") {
  REQUIRE_OK(store.Put("m", "value"));
  CHECK(CodeOf(store.DeleteRange("z", "a")) == StatusCode::kInvalidArgument);
  CHECK_OK(store.DeleteRange("m", "m"));
  CHECK(RowsOf(store.NewCursor({"m", "m"})).empty());
  Cursor reversed = store.NewCursor({"z", "a"});
  reversed.SeekToLast();
  CHECK_FALSE(reversed.valid());
  CHECK(reversed.status().code() == StatusCode::kInvalidArgument);

  const Store other = Unwrap(Store::Open(scratch / "other"));
  const Snapshot foreign = Unwrap(other.NewSnapshot());
  CHECK(CodeOf(store.Get("m", {foreign})) == StatusCode::kInvalidArgument);
  CHECK(store.NewCursor({.snapshot = foreign}).status().code() == StatusCode::kInvalidArgument);
  CHECK(Unwrap(store.Get("m")) == "value");
}

TEST_CASE_METHOD(OpenedStore, "tables keep their names and policies") {
  const std::vector<std::string> names = {"\0"s,    "\n#\\",    " a b ", "\"]",
                                          "100%41", "default ", "\xff"};
  for (const std::string& name : names) {
    REQUIRE_OK(Unwrap(store.CreateTable(name, {CachePolicy::kKeep})).Put("name", name));
  }
  REQUIRE_OK(store.default_table().SetPolicy(CachePolicy::kNone));
  CHECK(CodeOf(store.CreateTable(" a b ")) == StatusCode::kAlreadyExists);
  CHECK(CodeOf(store.CreateTable("")) == StatusCode::kInvalidArgument);
  CHECK(CodeOf(store.DropTable("default")) == StatusCode::kInvalidArgument);
  CHECK(store.DropTable("absent").not_found());
  CHECK(store.OpenTable("absent").status().not_found());
  CHECK(CodeOf(store.default_table().SetPolicy(CachePolicy{9})) == StatusCode::kInvalidArgument);

  Reopen();
  std::vector<std::string> expected = names;
  expected.insert(expected.begin() + 5, "default");
  CHECK(store.TableNames() == expected);
  CHECK(store.default_table().policy() == CachePolicy::kNone);
  for (const std::string& name : names) {
    const Table table = Unwrap(store.OpenTable(name));
    CHECK(table.name() == name);
    CHECK(table.policy() == CachePolicy::kKeep);
    CHECK(Unwrap(table.Get("name")) == name);
  }
}

TEST_CASE_METHOD(OpenedStore, "a dropped table is gone, except for its open cursors") {
  const Table table = Unwrap(store.CreateTable("t", {CachePolicy::kKeep}));
  REQUIRE_OK(table.Put("key", "old"));
  REQUIRE_OK(store.Flush());
  Cursor cursor = table.NewCursor();
  REQUIRE_OK(store.DropTable("t"));
  REQUIRE_OK(store.CreateTable("t"));
  for (const Status& status : {table.Get("key").status(), table.Put("key", ""),
                               table.NewCursor().status(), table.SetPolicy(CachePolicy::kNone)}) {
    CHECK(status.code() == StatusCode::kInvalidArgument);
  }
  const Rows seen = RowsOf(std::move(cursor));
  CHECK(seen == Rows{{"key", "old"}});
  CHECK(FilesOf(path, ".sst").empty());
  Reopen();
  CHECK(Unwrap(store.OpenTable("t")).policy() == CachePolicy::kDefault);
  CHECK(RowsOf(Unwrap(store.OpenTable("t")).NewCursor()).empty());
}

TEST_CASE_METHOD(OpenedStore, "what outlives its store reports that it is closed") {
  const Table table = Unwrap(store.CreateTable("t"));
  REQUIRE_OK(table.Put("key", "value"));
  const Snapshot snapshot = Unwrap(store.NewSnapshot());
  Cursor cursor = table.NewCursor({.snapshot = snapshot});
  cursor.SeekToFirst();
  REQUIRE(cursor.valid());

  REQUIRE_OK(store.Close());
  CHECK_OK(store.Close());
  CHECK(store.GetStatistics().writes == 1);
  for (const Status& status :
       {store.Get("key").status(), store.Write(Batch()), store.Flush(), store.Compact(),
        store.CatchUp(), store.NewSnapshot().status(), store.OpenTable("t").status(),
        store.CreateTable("u").status(), store.GetRocksDbProperty("rocksdb.stats").status()}) {
    CHECK(status.code() == StatusCode::kClosed);
  }

  store = Unwrap(Store::Open(path));
  CHECK_FALSE(cursor.valid());
  cursor.SeekToFirst();
  CHECK(cursor.key().empty());
  CHECK(table.name() == "t");
  for (const Status& status : {cursor.status(), table.Get("key", {snapshot}).status(),
                               table.Delete("key"), table.SetPolicy(CachePolicy::kKeep)}) {
    CHECK(status.code() == StatusCode::kClosed);
  }
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST_CASE_METHOD(OpenedStore, "moved-from objects are harmless") {
  Cursor cursor = store.NewCursor();
  const Cursor new_cursor = std::move(cursor);
  cursor.Seek("key");
  cursor.Next();
  CHECK(cursor.status().code() == StatusCode::kInvalidArgument);

  Batch batch;
  batch.Put("key", "value");
  const Batch new_batch = std::move(batch);
  CHECK(batch.count() == 0);
  CHECK_OK(store.Write(batch));

  Store new_store = std::move(store);
  CHECK(CodeOf(store.Get("key")) == StatusCode::kInvalidArgument);
  CHECK(CodeOf(store.Write(new_batch)) == StatusCode::kInvalidArgument);
  CHECK(store.TableNames().empty());
  CHECK_OK(store.Close());
  CHECK_OK(new_store.Write(new_batch));
}
// NOLINTEND(bugprone-use-after-move)

TEST_CASE_METHOD(OpenedStore, "closing flushes, whether or not the writes were logged") {
  REQUIRE_OK(store.Put("flushed", "1", kUnloggedWrite));
  REQUIRE_OK(store.Flush());
  REQUIRE_OK(store.Put("logged", "2"));
  REQUIRE_OK(store.Close());
  CHECK(FilesOf(path, ".sst").size() == 2);
  Reopen();
  REQUIRE_OK(store.Put("unlogged", "3", kUnloggedWrite));
  Reopen();
  CHECK(RowsOf(store.NewCursor()) == Rows{{"flushed", "1"}, {"logged", "2"}, {"unlogged", "3"}});
}

TEST_CASE_METHOD(OpenedStore, "each compaction rewrites everything") {
  REQUIRE_OK(store.Put("key", "value"));
  REQUIRE_OK(store.Flush());
  for (int round = 0; round < 2; ++round) {
    const std::string before = FilesOf(path, ".sst").begin()->first;
    REQUIRE_OK(store.Compact());
    const std::string files = Unwrap(store.GetRocksDbProperty("rocksdb.sstables"));
    CHECK(files.find(" " + std::to_string(std::stoi(before)) + ":") == std::string::npos);
    Reopen();
    REQUIRE(FilesOf(path, ".sst").size() == 1);
    CHECK(FilesOf(path, ".sst").begin()->first != before);
  }
  CHECK(store.GetRocksDbProperty("no such property").status().not_found());
}

TEST_CASE("statistics count calls, and the block cache keeps to its budget") {
  const ScratchDirectory scratch;
  Options options;
  options.dram_cache_bytes = GENERATE(0, 256 * kKiB);
  options.rocksdb_options = "block_based_table_factory={block_size=4096;block_cache=64M}";
  Store store = Unwrap(Store::Open(scratch.path(), options));
  constexpr int kKeys = 1000;
  Batch batch;
  for (int i = 0; i < kKeys; ++i) batch.Put(std::to_string(i), std::string(1000, 'v'));
  REQUIRE_OK(store.Write(batch));
  CHECK(store.GetStatistics().dram.write_buffer_bytes > kKeys * 1000);
  REQUIRE_OK(store.Flush());
  CHECK(RowsOf(store.NewCursor()).size() == kKeys);
  REQUIRE_OK(store.Get("1"));
  REQUIRE(store.MultiGet(std::array<std::string_view, 2>{"10", "absent"}).size() == 2);

  const Statistics statistics = store.GetStatistics();
  CHECK(statistics.gets == 3);
  CHECK(statistics.writes == kKeys);
  CHECK(statistics.dram.block_bytes <= options.dram_cache_bytes + kKiB);
  CHECK((statistics.dram.block_hits > 0) == (options.dram_cache_bytes > 0));
  CHECK(statistics.dram.table_reader_bytes > 0);
}

}  // namespace
}  // namespace warmstone
