#include <fcntl.h>
#include <rocksdb/options.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "db/store/core/store_environment.h"
#include "test/tools/tool_rig.h"
#include "util/text.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

Rows NumberedRows(int count) {
  Rows rows;
  for (int i = 0; i < count; ++i)
    rows[std::to_string(i)] = std::string(500, 'v') + std::to_string(i);
  return rows;
}

// It reads no file: closing LOCK would release this process's lock.
Rows StampsUnder(const std::string& directory) {
  Rows stamps;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    stamps[entry.path()] = std::to_string(entry.last_write_time().time_since_epoch().count());
  }
  return stamps;
}

std::string NewestOptions(const std::string& directory) {
  std::string text;
  for (const auto& [name, contents] : FilesOf(directory)) {
    if (name.starts_with("OPTIONS-")) text = contents;
  }
  return text;
}

TEST_CASE_METHOD(ToolRig, "every command has help with an example") {
  const std::string overview = Tool(0, {"--help"});
  int commands = 0;
  for (const std::string_view line :
       Split(std::string_view(overview).substr(overview.find("Commands:")), '\n')) {
    if (line.empty()) break;
    if (!line.starts_with("  ")) continue;
    const std::string name(Trim(line.substr(2, 15)));
    CHECK_CONTAINS(Shell(0, "$w " + name + " --help"),
                   "Example:\n  warmstone " + std::string(Split(name, ' ').front()));
    ++commands;
  }
  CHECK(commands >= 19);
}

TEST_CASE_METHOD(ToolRig, "wrong usage and a missing store create nothing") {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"dmup", db}, "did you mean 'dump'"},
      {{"tables", "craete", db, "t"}, "did you mean 'tables create'"},
      {{"put", db, "k", "v", "--tabel=t"}, "did you mean '--table'"},
      {{"put", db, "k", "v", "--table=t"}, "unknown table 't'"},
      {{"put", db, "k", "v", "w"}, "too many"},
      {{"put", db, "k", "v", "--hex"}, "expected 0x"},
      {{"put", db, "k", "v", "--flash_path=" + other, "--flash_size=-1"}, "size"},
      {{"put", db, "k", "v", "--rocksdb_options=nonsense=1"}, "nonsense"},
      {{"get", db}, "KEY is missing"},
      {{"delete", db, "--prefix="}, "two ends"},
      {{"scan", db, "--from=b", "--to=a"}, "--from comes after --to"},
      {{"load", db, "--format=cvs"}, "did you mean 'csv'"},
      {{"load", db, "--table=t"}, "--create_table"},
      {{"tables", "policy", db, "default", "kep"}, "did you mean 'keep'"},
      {{"warm", db}, "--flash_path"},
  };
  for (const auto& [words, complaint] : mistakes) CHECK_CONTAINS(Tool(2, words), complaint);
  for (const Words& words : std::vector<Words>{{"get", db, "k"},
                                               {"dump", db, file},
                                               {"tables", db},
                                               {"check", db},
                                               {"compact", db},
                                               {"delete", db, "k"},
                                               {"backup", db, other},
                                               {"restore", db, other},
                                               {"put", db, "k", "v", "--nocreate_if_missing"}}) {
    CHECK_CONTAINS(Tool(1, words), db);
  }
  CHECK(fs::is_empty(scratch.path()));
  WriteWholeFile(file, "mine");
  CHECK_CONTAINS(Tool(1, {"put", scratch.path(), "k", "v"}), "is not a database");
  CHECK(FilesOf(scratch.path()) == Rows{{"rows", "mine"}});
}

TEST_CASE_METHOD(ToolRig, "put, get, delete and scan take any bytes, with flags anywhere") {
  Tool(0, {"put", db, "--", "-a", "--help"});
  Tool(0, {"--hex", "put", db, "0x62ff", "0x00"});
  Shell(0, R"(printf '\x1f\x8b\r\n' | $w put db b && $w put db c '')");
  CHECK(Tool(0, {"get", db, "--", "-a"}) == "--help");
  CHECK(Tool(0, {"--table", "default", "get", db, "b"}) == "\x1f\x8b\r\n");
  CHECK(Tool(0, {"get", db, "c"}).empty());
  CHECK(Tool(0, {"get", "--value_hex", db, "b"}) == "0x1F8B0D0A\n");
  CHECK(json::parse(Tool(0, {"get", db, "b", "--json"})).at("value_hex") == "0x1F8B0D0A");
  CHECK_CONTAINS(Tool(3, {"get", db, "d"}), "no key 'd'");

  const auto keys = [&](const Words& flags) { return Tool(0, {"scan", db, "--keys_only"}, flags); };
  CHECK(keys({"--prefix=b"}) == "b\nb\xff\n");
  CHECK(keys({"--prefix=0x62FF", "--hex"}) == "0x62FF\n");
  CHECK(keys({"--from=b", "--to=c", "--reverse", "--limit=1"}) == "b\xff\n");
  CHECK(keys({"--prefix=b", "--from=d"}).empty());
  CHECK(Tool(0, {"scan", db, "--to=b"}) == "-a ==> --help\n");

  Tool(0, {"delete", db, "--prefix=b"});
  Tool(0, {"delete", db, "c"});
  CHECK(RowsIn(db) == Rows{{"-a", "--help"}});
}

TEST_CASE_METHOD(ToolRig, "a terminal gets only text") {
  const std::string wild = "\x1b[2J\n\xff";
  Fill(db, {{wild, wild}});
  Tool(0, {"tables", "create", db, wild, "--directory=" + scratch / wild});
  CHECK(json::parse(Tool(0, {"tables", db, "--json"})).at("tables").size() == 2);
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  Shell(0, R"({ $w get db $'\e[2J\n\xff'; $w scan db; $w dump db --format=csv; $w tables db; )"
           R"($w get db k --table=$'\e'; echo END; } &> )" +
               std::string(ptsname(terminal)));
  std::string shown;
  for (char byte = 0; !shown.ends_with("END") && read(terminal, &byte, 1) == 1;) shown += byte;
  close(terminal);
  const std::string escaped = EscapeForTerminal(wild);
  CHECK_CONTAINS(shown, escaped + "\r\n" + escaped + " ==> " + escaped + "\r\n");
  CHECK_CONTAINS(shown, escaped + "," + escaped);
  CHECK_CONTAINS(shown, "/" + escaped);
  CHECK(shown.find_first_of("\x1b\xff") == std::string::npos);
}

TEST_CASE_METHOD(ToolRig, "a table's format is set flag by flag, and shapes the tool's writes") {
  const auto mail = [&] {
    return json::parse(Tool(0, {"tables", db, "--json"})).at("tables").at(1);
  };
  Tool(0, {"tables", "create", db, "mail", "--compression=NONE", "--prefix_size=8"});
  Tool(0, {"put", db, "key", std::string(50'000, 'v'), "--table=mail"});
  CHECK(mail().at("file_bytes") > 50'000);
  Tool(0, {"tables", "format", db, "mail", "--block_size=64K"});
  CHECK_CONTAINS(Tool(0, {"tables", db}), "blocks of 64 KiB, compression none, prefix of 8 B");
  Tool(0, {"tables", "format", db, "mail", "--compression=default", "--prefix_size=0"});
  CHECK((mail().at("compression") == "default" && mail().at("prefix_bytes") == 0));
  CHECK(mail().at("block_bytes") == 65'536);
  Tool(0, {"compact", db, "--table=mail"});
  CHECK(mail().at("file_bytes") < 5'000);

  Tool(0, {"tables", "format", db, "default", "--compression=none"});
  REQUIRE_OK(Store::Open(db));
  Tool(0, {"tables", "drop", db, "mail"});
  Shell(0, "printf 'key ==> %050000d\\n' 0 | $w load db --table=mail --create_table");
  CHECK(mail().at("file_bytes") < 5'000);
  CHECK_CONTAINS(Tool(2, {"tables", "format", db, "mail"}), "give --block_size");
  CHECK_CONTAINS(Tool(2, {"tables", "format", db, "mail", "--compression=zst"}), "zstd");
}

TEST_CASE_METHOD(ToolRig, "tables are made, placed, moved back and dropped") {
  const auto orders = [&] {
    return json::parse(Tool(0, {"tables", db, "--json"})).at("tables").at(1);
  };
  Tool(0, {"tables", "create", db, "orders", "--policy=none"});
  Shell(0, "echo 'a ==> 1' | $w load db --table=orders");
  CHECK(orders().at("policy") == "none");
  CHECK(orders().at("file_bytes") > 0);
  CHECK_CONTAINS(Tool(2, {"get", db, "a", "--table=order"}), "did you mean 'orders'");
  CHECK_CONTAINS(Tool(1, {"tables", "create", db, "orders"}), "already exists");
  Tool(0, {"tables", db, "policy", "orders", "keep"});
  CHECK_CONTAINS(Shell(0, "$w tables move db orders other 2>&1"), "wiped");
  CHECK(orders().at("policy") == "keep");
  CHECK(orders().at("directory") == fs::canonical(other).string());
  CHECK(Tool(0, {"get", db, "a", "--table=orders"}) == "1");

  fs::rename(other, file);
  CHECK_CONTAINS(Tool(1, {"scan", db}), fs::weakly_canonical(other).string());
  fs::rename(file, other);
  Tool(0, {"tables", "move", db, "orders", db});
  CHECK(fs::is_empty(other));
  Shell(0, "$w dump db --table=orders | $w load other --table=copy --create_table");
  CHECK(RowsIn(other, "copy") == Rows{{"a", "1"}});
  Tool(0, {"tables", "drop", db, "orders"});
  CHECK(json::parse(Tool(0, {"tables", "list", db, "--json"})).at("tables").size() == 1);
}

TEST_CASE_METHOD(ToolRig, "beside a writer, reading changes no file and writing is refused") {
  Fill(db, NumberedRows(100));
  Options options;
  options.record_workload = false;
  Store store = Unwrap(Store::Open(db, options));
  REQUIRE_OK(store.Put("new", "in the log"));
  const Rows before = StampsUnder(db);
  const Words flash = {"--flash_path=" + db + "/flash", "--flash_size=8M"};
  CHECK(Tool(0, {"get", db, "new"}, flash) == "in the log");
  CHECK_CONTAINS(Tool(0, {"dump", db}, flash), "Keys in range: 101\n");
  CHECK_CONTAINS(Tool(0, {"tables", db}, flash), "default");
  CHECK_CONTAINS(Tool(0, {"check", db}, flash), "0 damaged");
  Tool(0, {"backup", db, other}, flash);
  CHECK(RowsIn(other).size() == 101);
  for (const Words& words : std::vector<Words>{{"put", db, "k", "v"},
                                               {"delete", db, "new"},
                                               {"load", db},
                                               {"compact", db},
                                               {"warm", db},
                                               {"tables", "create", db, "t"}}) {
    CHECK_CONTAINS(Tool(1, words, flash), "needs the store closed");
  }
  Rows after = StampsUnder(db);
  after[db + "/LOG"] = before.at(db + "/LOG");  // The writer's own.
  CHECK(after == before);
}

TEST_CASE_METHOD(ToolRig, "a backup and a dump taken under writes show one moment") {
  constexpr uint64_t kKeys = 300;
  Options options;
  options.write_buffer_bytes = 256 * kKiB;
  options.wal_directory = scratch / "log";
  Store store = Unwrap(Store::Open(db, options));
  const Table placed = Unwrap(store.CreateTable("placed", {.directory = scratch / "ssd"}));
  // Write N sets key N % kKeys in both tables, so a moment has the newest kKeys writes.
  std::atomic<uint64_t> written = 0;
  std::atomic<bool> failed = false;
  const std::jthread writer([&](const std::stop_token& stop) {
    for (uint64_t number = 1; !stop.stop_requested() && !failed; written = number++) {
      const std::string value = std::to_string(number) + std::string(400, ' ');
      Batch batch;
      batch.Put(std::to_string(number % kKeys), value);
      batch.Put(placed, std::to_string(number % kKeys), value);
      failed = !store.Write(batch).ok();
    }
  });
  const auto check_moment = [&](const Rows& rows, uint64_t least) {
    std::set<uint64_t> numbers;
    for (const auto& [key, value] : rows) numbers.insert(std::stoull(value));
    REQUIRE(numbers.size() == kKeys);
    CHECK(*numbers.rbegin() >= least);
    CHECK(*numbers.rbegin() - *numbers.begin() == kKeys - 1);
  };
  for (int round = 0; round < 5; ++round) {
    for (const uint64_t goal = written + 2 * kKeys; written < goal && !failed;) usleep(1000);
    const uint64_t before = written;
    Tool(0, {"backup", db, file});
    Tool(0, {"restore", file, other, round % 2 == 0 ? "--nokeep_placement" : "--keep_placement"});
    REQUIRE_OK(Unwrap(Store::Open(other)).Close());
    check_moment(RowsIn(other), before);
    CHECK((RowsIn(other, "placed") == RowsIn(other)));
    REQUIRE_OK(Store::Destroy(other));
    REQUIRE_OK(Store::Destroy(file));

    Shell(0, "$w dump db --table=placed | $w load other");
    check_moment(RowsIn(other), before);
    REQUIRE_OK(Store::Destroy(other));
  }
  CHECK_FALSE(failed);
}

TEST_CASE_METHOD(ToolRig, "writing keeps the options that each table was written with") {
  Options options;
  options.block_bytes = 2 * kKiB;
  options.compression = Compression::kLz4;
  options.bloom_bits_per_key = 17;
  options.rocksdb_options = "max_background_jobs=5;num_levels=9;prefix_extractor=fixed:2";
  StoreEnvironment environment;
  REQUIRE_OK(Unwrap(Store::Open(db, options)).CreateTable("own"));
  environment.adjust_table_options = [](const std::string& table,
                                        rocksdb::ColumnFamilyOptions& own) {
    if (table == "own") own.compaction_style = rocksdb::kCompactionStyleUniversal;
  };
  REQUIRE_OK(OpenStore(db, options, environment));
  const std::string before = NewestOptions(db);
  CHECK_CONTAINS(before, "kCompactionStyleUniversal");

  Tool(0, {"put", db, "k", "v"});
  Tool(0, {"compact", db});
  CHECK(Tool(0, {"get", db, "k"}) == "v");
  Tool(0, {"check", db});
  Tool(0, {"backup", db, other});
  Tool(0, {"tables", "create", db, "brief"});
  CHECK_CONTAINS(NewestOptions(db), "[CFOptions \"brief\"]");
  Tool(0, {"tables", "drop", db, "brief"});
  CHECK(NewestOptions(db) == before);

  // An override goes on record, with the options that the tool really wrote with.
  Tool(0, {"put", db, "k", "v", "--rocksdb_options=compression=kZSTD"});
  CHECK(NewestOptions(db).find("=kLZ4Compression") == std::string::npos);
  for (const char* const kept : {"block_size=2048", "bloomfilter:17", "max_background_jobs=5",
                                 "=kCompactionStyleUniversal", "=kCompactionStyleLevel"}) {
    CHECK_CONTAINS(NewestOptions(db), kept);
  }
}

TEST_CASE_METHOD(ToolRig, "a write leaves no stale row on flash, with or without the flash flags") {
  Rows rows = NumberedRows(300);
  Fill(db, rows);
  const Words flash = {"--flash_path=" + other, "--flash_size=8M"};
  const auto read_all = [&] {
    const Store store = Unwrap(Store::Open(db, WithFlash(other)));
    const uint64_t at_open = store.GetStatistics().disk.reads;
    for (const auto& [key, value] : rows) REQUIRE(Unwrap(store.Get(key)) == value);
    return store.GetStatistics().disk.reads - at_open;
  };
  CHECK(read_all() > 5);
  Tool(0, {"dump", db}, flash);
  CHECK(read_all() == 0);
  Tool(0, {"put", db, "7", rows["7"] = "with"}, flash);
  CHECK(read_all() <= 1);
  Tool(0, {"put", db, "8", rows["8"] = "without", "--flash_path="});
  read_all();
  Tool(0, {"compact", db, "--flash_path="});
  CHECK(read_all() > 5);
}

TEST_CASE_METHOD(ToolRig, "warm spares the next program the disk") {
  const Rows rows = NumberedRows(300);
  Fill(db, rows);
  const Words flash = {"--flash_path=" + other, "--flash_size=8M"};
  CHECK(json::parse(Tool(0, {"warm", db, "--json"}, flash)).at("complete") == true);
  const Store store = Unwrap(Store::Open(db, WithFlash(other)));
  const uint64_t at_open = store.GetStatistics().disk.reads;
  for (const auto& [key, value] : rows) REQUIRE(Unwrap(store.Get(key)) == value);
  CHECK(store.GetStatistics().disk.reads == at_open);
}

TEST_CASE_METHOD(ToolRig, "a backup shares files with an earlier one, and outlives it") {
  Fill(db, NumberedRows(2000));
  Tool(0, {"backup", db, file});
  Tool(0, {"put", db, "new", "row"});
  CHECK_CONTAINS(Tool(1, {"backup", db, other, "--since=" + db}), "no finished backup");
  const json sizes = json::parse(
      Tool(0, {"backup", db, other, "--since=" + file, "--bytes_per_second=1M", "--json"}));
  CHECK(sizes.at("copied_bytes") > 0);
  CHECK(sizes.at("copied_bytes").get<int>() * 4 < sizes.at("bytes").get<int>());
  fs::remove_all(file);
  Tool(0, {"restore", other, file});
  CHECK(RowsIn(file) == RowsIn(db));
}

TEST_CASE_METHOD(ToolRig, "erase needs a range with two ends, and says whether it held rows") {
  for (const char* key : {"ann/1", "bob/1"}) Tool(0, {"put", db, key, "letter", "--memory=16M"});
  Tool(2, {"erase", db});
  Tool(2, {"erase", db, "--from=ann"});
  Tool(2, {"erase", db, "--prefix=ann/", "--memory=1M"});
  CHECK_CONTAINS(Tool(0, {"erase", db, "--prefix=ann/"}), "Erased that range");
  CHECK_CONTAINS(Tool(0, {"erase", db, "--prefix=ann/"}), "No file holds a row");
  Tool(3, {"get", db, "ann/1"});
  CHECK(Tool(0, {"get", db, "bob/1"}) == "letter");
}

TEST_CASE_METHOD(ToolRig, "a range is sized and compacted, and other tables are left alone") {
  Fill(db, NumberedRows(20'000));
  Shell(0, "echo 'a ==> 1' | $w load db --table=other --create_table");
  const auto bytes_of = [&](const Words& range) {
    return json::parse(Tool(0, {"size", db, "--json"}, range)).at("bytes").get<int>();
  };
  const int all_bytes = bytes_of({});
  CHECK(bytes_of({"--prefix=1"}) * 2 > all_bytes);
  CHECK(bytes_of({"--prefix=x"}) == 0);
  const std::string others_file = FilesOf(db, ".sst").rbegin()->first;
  Tool(0, {"delete", db, "--prefix=1"});
  Tool(0, {"compact", db, "--prefix=1"});
  CHECK(bytes_of({}) * 2 < all_bytes);
  CHECK(fs::exists(db + "/" + others_file));
  CHECK(Tool(0, {"compact", db, "--table=other", "--prefix=x"}) ==
        "Compacted 0 B into 0 B, in that range of table 'other'.\n");
  Tool(0, {"compact", db, "--table=other"});
  CHECK_FALSE(fs::exists(db + "/" + others_file));
  CHECK_CONTAINS(Tool(2, {"size", db, "--from=b", "--to=a"}), "--from comes after --to");
}

TEST_CASE_METHOD(ToolRig, "compact frees space, and a damaged file is named by all who read it") {
  Fill(db, NumberedRows(2000));
  Tool(0, {"delete", db, "--from=1", "--to=9"});
  const json sizes = json::parse(Tool(0, {"compact", db, "--json"}));
  CHECK(sizes.at("bytes_after").get<int>() * 2 < sizes.at("bytes_before").get<int>());
  CHECK(json::parse(Tool(0, {"check", db, "--json"})).at("files") == 1);
  auto [name, contents] = *FilesOf(db, ".sst").begin();
  contents[20] ^= 1;
  WriteWholeFile(db + "/" + name, contents);
  for (const Words& words : std::vector<Words>{
           {"check", db}, {"get", db, "0"}, {"dump", db, file}, {"backup", db, other}}) {
    CHECK_CONTAINS(Tool(1, words), name);
  }
  CHECK_FALSE(fs::exists(file));
  CHECK_FALSE(fs::exists(other));
}

}  // namespace
}  // namespace warmstone
