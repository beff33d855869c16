#include <optional>
#include <random>

#include "db/store/metadata/table_settings.h"
#include "test/db/store_helpers.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

struct FormatRig {
  void Reopen() {
    store.reset();
    store = Unwrap(Store::Open(path, options));
  }

  // Of the table whose name comes last.
  uint64_t file_bytes() const { return store->GetStatistics().tables.back().file_bytes; }

  ScratchDirectory scratch;
  const std::string path = scratch / "db";
  Options options{.dram_cache_bytes = 0, .rocksdb_options = "disable_auto_compactions=true"};
  std::optional<Store> store = Unwrap(Store::Open(path, options));
};

TEST_CASE_METHOD(FormatRig, "a table's format shapes its files, and stays with it") {
  const TableFormat format{.block_bytes = kKiB, .compression = Compression::kNone};
  Table table = Unwrap(store->CreateTable("plain", {.format = format}));
  BulkLoad load = table.NewBulkLoad();
  const bool bulk = GENERATE(false, true);
  for (int row = 1000; row < 2000; ++row) {
    const std::string key = std::to_string(row);
    const std::string value(100, 'v');
    REQUIRE_OK(bulk ? load.Add(key, value) : table.Put(key, value));
  }
  REQUIRE_OK(load.Commit());
  const auto check_files = [&] {
    CHECK(table.format() == format);
    CHECK(file_bytes() > 100'000);
    const uint64_t before = store->GetStatistics().disk.bytes_read;
    REQUIRE_OK(table.Get("1500"));
    CHECK(store->GetStatistics().disk.bytes_read - before < 2 * kKiB);
  };
  REQUIRE_OK(store->Flush());
  check_files();

  REQUIRE_OK(table.SetPolicy(CachePolicy::kKeep));
  REQUIRE_OK(table.MoveTo(scratch / "elsewhere"));
  REQUIRE_OK(store->Backup(scratch / "backup"));
  store.reset();
  REQUIRE_OK(Store::Destroy(path));
  REQUIRE_OK(Store::Restore(scratch / "backup", path));
  Reopen();
  table = Unwrap(store->OpenTable("plain"));
  REQUIRE_OK(table.Compact());
  check_files();

  REQUIRE_OK(table.SetFormat({}));
  Reopen();
  REQUIRE_OK(store->Compact());
  CHECK(file_bytes() < 20'000);
}

TEST_CASE_METHOD(FormatRig, "a format that is out of range is refused, and changes nothing") {
  for (const TableFormat& format : {TableFormat{.block_bytes = kGiB + 1},
                                    TableFormat{.compression = static_cast<Compression>(4)},
                                    TableFormat{.prefix_bytes = kMaxKeyBytes + 1}}) {
    CHECK(CodeOf(store->CreateTable("new", {.format = format})) == StatusCode::kInvalidArgument);
    CHECK(CodeOf(store->default_table().SetFormat(format)) == StatusCode::kInvalidArgument);
  }
  Reopen();
  CHECK(store->TableNames().size() == 1);
  CHECK(store->default_table().format() == TableFormat());
}

TEST_CASE("a stored format is read strictly") {
  const TableFormat format{4096, Compression::kLz4, 8};
  const std::string text = FormatTableSettings({.tables = {{"t", {{}, "/a", format}}}});
  CHECK_CONTAINS(
      text,
      "\ntable t policy=default directory=/a block_bytes=4096 compression=lz4 prefix_bytes=8\n");
  CHECK(Unwrap(ParseTableSettings(text)).tables.at("t").format == format);
  for (const std::string attributes :
       {"block_bytes=0", "block_bytes=04", "block_bytes=2000000000", "compression=gzip", "lz4",
        "prefix_bytes=-1", "prefix_bytes=1 prefix_bytes=1", "prefix_bytes=1 block_bytes=1"}) {
    CHECK(CodeOf(ParseTableSettings("warmstone 2\ntable t policy=keep " + attributes +
                                    "\nend\n")) == StatusCode::kCorruption);
  }
}

TEST_CASE_METHOD(FormatRig, "a scan of an absent prefix costs at most 0.05 disk reads") {
  constexpr int kUsers = 2000;
  const auto id_of = [](int user) { return std::to_string(100'000 + user); };
  const Table mail = Unwrap(store->CreateTable("mail", {.format = {.prefix_bytes = 7}}));
  for (int file = 0; file < 2; ++file) {
    for (int user = 0; user < kUsers; user += 2) {
      REQUIRE_OK(mail.Put(id_of(user) + "/" + std::to_string(file), "letter"));
    }
    REQUIRE_OK(file == 0 ? store->Compact() : store->Flush());
  }
  const Store follower = Unwrap(Store::Open(path, FollowerOptions(options)));
  const Store& reader = GENERATE(false, true) ? follower : *store;
  const Table table = Unwrap(reader.OpenTable("mail"));
  const auto letters_of = [&](int user) {
    return RowsOf(table.NewCursor({id_of(user) + "/", id_of(user) + "0"})).size();
  };
  const uint64_t before = reader.GetStatistics().disk.reads;
  for (int user = 1; user < kUsers; user += 2) REQUIRE(letters_of(user) == 0);
  CHECK((reader.GetStatistics().disk.reads - before) * 20 <= kUsers / 2);
  for (int user = 0; user < kUsers; user += 2) REQUIRE(letters_of(user) == 2);
}

// Keys of every length up to 4, of bytes at which one prefix carries into the next.
TEST_CASE_METHOD(FormatRig, "a prefix changes no answer of a cursor") {
  std::mt19937_64 random(TestSeed());
  const auto any_key = [&] {
    std::string key(random() % 5, '\0');
    for (char& byte : key) byte = std::string_view("\x00\x01\x02\xfe\xff", 5)[random() % 5];
    return key;
  };
  options.rocksdb_options += ";target_file_size_base=1";
  Rows rows;
  for (int round = 0; round < 9; ++round) {
    REQUIRE_OK(store->default_table().SetFormat(
        {.block_bytes = 32, .prefix_bytes = static_cast<uint64_t>(1 + round / 3)}));
    Reopen();
    for (int write = 0; write < 12; ++write) {
      const std::string key = any_key();
      REQUIRE_OK(store->Put(key, rows[key] = std::to_string(round)));
      if (write == 6) REQUIRE_OK(round % 4 == 1 ? store->Compact() : store->Flush());
      if (write != 3) continue;
      const std::string end = key + any_key();
      REQUIRE_OK(store->DeleteRange(key, end));
      rows.erase(rows.lower_bound(key), rows.lower_bound(end));
    }
    for (int scan = 0; scan < 2000; ++scan) {
      const std::string one = any_key();
      const std::string other = any_key();
      const auto [lower, upper] = std::minmax(one, other);
      const Rows visible(rows.lower_bound(lower), rows.lower_bound(upper));
      Cursor cursor = store->NewCursor({lower, upper});
      auto expected = visible.end();
      for (int move = 0; move < 8; ++move) {
        if (expected == visible.end()) {
          const std::string target = any_key();
          cursor.Seek(target);
          expected = visible.lower_bound(target);
        } else if (random() % 2 == 0) {
          cursor.Next();
          ++expected;
        } else {
          cursor.Prev();
          expected = expected == visible.begin() ? visible.end() : std::prev(expected);
        }
        const bool is_right = expected == visible.end()
                                  ? !cursor.valid() && cursor.status().ok()
                                  : cursor.valid() && cursor.key() == expected->first &&
                                        cursor.value() == expected->second;
        if (!is_right) FAIL("round " << round << ", scan " << scan << ", move " << move);
      }
    }
  }
}

}  // namespace
}  // namespace warmstone
