// What opening and destroying accept and refuse, and trading databases with stock RocksDB.

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "db/store/metadata/table_settings.h"
#include "test/db/stock_database.h"
#include "test/db/store_helpers.h"
#include "test/support/run_program.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

struct Place {
  void CheckRefusedUnchanged(StatusCode code, const std::string& cause) const {
    const Rows before = FilesOf(path);
    for (const Options& options : {Options(), FollowerOptions()}) {
      const Status status = Store::Open(path, options).status();
      CHECK(status.code() == code);
      CHECK_CONTAINS(status.message(), cause);
    }
    CHECK((FilesOf(path) == before));
  }

  ScratchDirectory scratch;
  std::string path = scratch / "db";
};

TEST_CASE_METHOD(Place, "a second writer is refused, and disturbs nothing") {
  Store store = Unwrap(Store::Open(path));
  fs::create_directory_symlink(path, scratch / "link");
  for (const std::string& spelling : {path, path + "/", scratch / "./db", scratch / "link"}) {
    CHECK(CodeOf(Store::Open(spelling)) == StatusCode::kBusy);
    CHECK(CodeOf(Store::Destroy(spelling)) == StatusCode::kBusy);
  }
  const ProgramResult child = RunProgram({STORE_CHILD_PATH, path, "key"});
  CHECK_CONTAINS(child.err, "Busy: " + path);
  for (const auto& file : fs::directory_iterator(path)) {
    CHECK_FALSE(file.path().filename().string().starts_with("LOG.old"));
  }
  CHECK_OK(store.Put("key", "value", kDurableWrite));
}

TEST_CASE_METHOD(Place, "buffered writes survive one kill after another") {
  REQUIRE_OK(Unwrap(Store::Open(path)).CreateTable("other"));
  for (const char* key : {"a", "b"}) {
    REQUIRE(RunProgram({STORE_CHILD_PATH, path, key}).exit_status == 128 + SIGKILL);
  }
  const Store store = Unwrap(Store::Open(path));
  const Rows expected = {{"a", "buffered"}, {"b", "buffered"}};
  CHECK(RowsOf(store.NewCursor()) == expected);
  CHECK(RowsOf(Unwrap(store.OpenTable("other")).NewCursor()) == expected);
}

TEST_CASE_METHOD(Place, "somebody else's directory or file is left alone") {
  fs::create_directory(path);
  const std::string file = path + GENERATE("/notes.txt", "/CURRENT", "/2026.log");
  WriteWholeFile(file, "precious");
  CHECK(CodeOf(Store::Destroy(path)) == StatusCode::kInvalidArgument);
  CHECK(CodeOf(Store::Destroy(file)) == StatusCode::kInvalidArgument);
  CHECK(CodeOf(Store::Open(file)) == StatusCode::kInvalidArgument);
  CheckRefusedUnchanged(StatusCode::kInvalidArgument, path);
  CHECK(ReadWholeFile(file) == "precious");
}

TEST_CASE_METHOD(Place, "an unfinished creation opens, and a beheaded database does not") {
  fs::create_directories(path + "/lost+found");
  for (const char* name : {"/LOCK", "/LOG", "/IDENTITY", "/MANIFEST-000001", "/000001.dbtmp"}) {
    WriteWholeFile(path + name, "");
  }
  REQUIRE_OK(Unwrap(Store::Open(path)).Put("key", "value"));
  fs::remove(path + "/CURRENT");
  CheckRefusedUnchanged(StatusCode::kCorruption, "CURRENT");
  CHECK_OK(Store::Destroy(path));
  CHECK(FilesOf(path).empty());
}

TEST_CASE_METHOD(Place, "destroying takes the whole store and nothing else") {
  CHECK_OK(Store::Destroy(path));
  Options options;
  options.rocksdb_options = "wal_dir=" + scratch / "wal";
  REQUIRE_OK(Unwrap(Store::Open(path, options)).CreateTable("t", {CachePolicy::kKeep}));
  CheckRefusedUnchanged(StatusCode::kInvalidArgument, scratch / "wal");
  CHECK_OK(Store::Destroy(path));
  CHECK_FALSE(fs::exists(path));
  CHECK(FilesOf(scratch / "wal").empty());

  REQUIRE_OK(Store::Open(path));
  WriteWholeFile(path + "/notes.txt", "precious");
  CHECK_OK(Store::Destroy(path));
  CHECK(FilesOf(path) == Rows{{"notes.txt", "precious"}});
}

TEST_CASE_METHOD(Place, "a failed open creates nothing") {
  CHECK(Store::Open(path, {.create_if_missing = false}).status().not_found());
  CHECK(Store::Open(path, FollowerOptions()).status().not_found());
  CHECK(CodeOf(Store::Open("")) == StatusCode::kInvalidArgument);
  CHECK_CONTAINS(MessageOf(Store::Open(path + "/no/parent")),
                 path + "/no/parent cannot be created: its parent directory is missing");
  CHECK_CONTAINS(MessageOf(Store::Open(path, {.block_bytes = 0})), "block_bytes");
  CHECK_CONTAINS(MessageOf(Store::Open(path, {.bloom_bits_per_key = -1})), "bloom_bits_per_key");
  CHECK_CONTAINS(MessageOf(Store::Open(path, {.flash = {.devices = {{scratch / "f", 1}}}})),
                 "size");
  for (const std::string option :
       {"no_such_option=1", "allow_mmap_reads=true", "manual_wal_flush=true",
        "comparator=rocksdb.ReverseBytewiseComparator", "table_factory=PlainTable",
        "enable_pipelined_write=true;atomic_flush=true"}) {
    const Status status = Store::Open(path, {.rocksdb_options = option}).status();
    CHECK(status.code() == StatusCode::kInvalidArgument);
    CHECK_CONTAINS(status.message(), option.substr(0, option.find('=')));
  }
  CHECK(fs::is_empty(scratch.path()));
}

TEST_CASE_METHOD(Place, "a comparator or merge operator that we lack is named") {
  rocksdb::Options options;
  const std::string name = GENERATE("ReverseBytewiseComparator", "LongestValue");
  if (name == "LongestValue") {
    options.merge_operator = std::make_shared<LongestValue>();
  } else {
    options.comparator = rocksdb::ReverseBytewiseComparator();
  }
  WithStockRocksDb(path, options, 1,
                   [](rocksdb::DB& db, auto&) { REQUIRE(db.Put({}, "k", "v").ok()); });
  CheckRefusedUnchanged(StatusCode::kNotSupported, name);
}

TEST_CASE_METHOD(Place, "stock tables open, with RocksDB's own merge operators") {
  rocksdb::Options options;
  options.merge_operator = StockMergeOperator("id=StringAppendOperator;delimiter=+");
  WithStockRocksDb(path, options, 3, [](rocksdb::DB& db, auto& handles) {
    for (const char* part : {"a", "b"}) REQUIRE(db.Merge({}, handles[2], "key", part).ok());
  });
  for (int round = 0; round < 2; ++round) {
    const Store store = Unwrap(Store::Open(path));
    CHECK(store.TableNames() == std::vector<std::string>{"1", "2", "default"});
    CHECK(Unwrap(Unwrap(store.OpenTable("2")).Get("key")) == "a+b");
  }
}

TEST_CASE_METHOD(Place, "the limit on tables is named") {
  WithStockRocksDb(path, {}, 1, [](rocksdb::DB& db, auto& handles) {
    std::vector<std::string> names;
    while (names.size() + 1 < kMaxTables) names.push_back(std::to_string(names.size()));
    std::vector<rocksdb::ColumnFamilyHandle*> created;
    REQUIRE(db.CreateColumnFamilies(rocksdb::ColumnFamilyOptions(), names, &created).ok());
    handles.insert(handles.end(), created.begin(), created.end());
  });
  Store store = Unwrap(Store::Open(path));
  CHECK(store.TableNames().size() == kMaxTables);
  CHECK_CONTAINS(MessageOf(store.CreateTable("one more")), "1024");
}

TEST_CASE_METHOD(Place, "stock ldb and a store read each other's writes") {
  // It may be of an older RocksDB, which cannot load our OPTIONS file.
  const auto ldb = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"ldb", "--db=" + path, "--try_load_options=false"});
    return RunProgram(arguments);
  };
  const ProgramResult created = ldb({"--create_if_missing", "put", "first", "by ldb"});
  if (created.exit_status == 127) {
    WARN("skipped: ldb is not installed");
    return;
  }
  REQUIRE(created.exit_status == 0);
  {
    Store store = Unwrap(Store::Open(path));
    CHECK(Unwrap(store.Get("first")) == "by ldb");
    const Table table = Unwrap(store.CreateTable("t", {CachePolicy::kKeep}));
    REQUIRE_OK(table.Put("flushed", "by us"));
    REQUIRE_OK(store.Compact());
    REQUIRE_OK(table.Put("logged", "by us too"));
  }
  CHECK(ldb({"--column_family=t", "get", "flushed"}).out == "by us\n");
  CHECK(ldb({"--column_family=t", "get", "logged"}).out == "by us too\n");
  REQUIRE(ldb({"--column_family=t", "put", "logged", "by ldb"}).exit_status == 0);
  const Store store = Unwrap(Store::Open(path));
  const Table table = Unwrap(store.OpenTable("t"));
  CHECK(RowsOf(table.NewCursor()) == Rows{{"flushed", "by us"}, {"logged", "by ldb"}});
  CHECK(table.policy() == CachePolicy::kKeep);
}

TEST_CASE_METHOD(Place, "a damaged table file is named") {
  {
    Store store = Unwrap(Store::Open(path, {.compression = Compression::kNone}));
    REQUIRE_OK(store.Put("key", std::string(1000, 'v'), kUnloggedWrite));
  }
  const std::string file = FilesOf(path, ".sst").begin()->first;
  std::string bytes = ReadWholeFile(path + "/" + file);
  bytes[500] ^= 1;
  WriteWholeFile(path + "/" + file, bytes);
  Store store = Unwrap(Store::Open(path));
  Cursor cursor = store.NewCursor();
  cursor.SeekToFirst();
  const std::string_view key = "key";
  for (const Status& status : {store.Get(key).status(), store.MultiGet({&key, 1})[0].status(),
                               cursor.status(), store.Compact()}) {
    CHECK(status.code() == StatusCode::kCorruption);
    CHECK_CONTAINS(status.message(), file);
  }
}

TEST_CASE_METHOD(Place, "the WARMSTONE file is read strictly") {
  const std::string text = "warmstone 1\ntable a%20b policy=none\ntable default policy=keep\nend\n";
  const std::string sealed = FormatTableSettings(Unwrap(ParseTableSettings(text)));
  CHECK(sealed.starts_with("warmstone 3\ntable a%20b policy=none\ntable default policy=keep\n"));
  CHECK(FormatTableSettings(Unwrap(ParseTableSettings(sealed))) == sealed);
  for (size_t bit = 0; bit < 8 * sealed.size(); ++bit) {
    std::string flipped = sealed;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << bit % 8));
    CHECK_FALSE(ParseTableSettings(flipped).ok());
  }
  for (size_t bytes = 0; bytes < text.size(); ++bytes) {
    CHECK(CodeOf(ParseTableSettings(text.substr(0, bytes))) == StatusCode::kCorruption);
  }
  for (const std::string line : {"table a% policy=keep", "table %zz policy=keep", "table a", "",
                                 "table a policy=x", "table a policy=keep\ntable a policy=none"}) {
    CHECK_FALSE(ParseTableSettings("warmstone 1\n" + line + "\nend\n").ok());
  }

  REQUIRE_OK(Store::Open(path));
  WriteWholeFile(path + "/WARMSTONE", text);
  CHECK(Unwrap(Store::Open(path)).default_table().policy() == CachePolicy::kKeep);
  WriteWholeFile(path + "/WARMSTONE", "warmstone 4\nanything\n");
  CheckRefusedUnchanged(StatusCode::kNotSupported, "WARMSTONE: version 4");
  WriteWholeFile(path + "/WARMSTONE", "warmstone 1\nanything\n");
  CheckRefusedUnchanged(StatusCode::kCorruption, "WARMSTONE: line 2");
  fs::remove(path + "/WARMSTONE");
  CheckRefusedUnchanged(StatusCode::kCorruption, "WARMSTONE: the file is missing");
  REQUIRE_OK(Store::Repair(path));
  CHECK(Unwrap(Store::Open(path)).default_table().policy() == CachePolicy::kDefault);
}

}  // namespace
}  // namespace warmstone
