// The writing commands, on the flash that a store has on record.
#include <filesystem>

#include "test/support/copy_directory.h"
#include "test/tools/tool_rig.h"

namespace warmstone {
namespace {

// A closed store whose rows are on flash.
struct RecordedRig : ToolRig {
  RecordedRig() {
    Rows rows;
    for (int row = 0; row < 200; ++row) rows[std::to_string(row)] = "old";
    Fill(db, rows);
    const Store store = Unwrap(Store::Open(db, options));
    for (const auto& [key, value] : rows) REQUIRE_OK(store.Get(key));
    REQUIRE(store.GetStatistics().flash.rows > 190);
  }

  uint64_t RowsOnFlash() const {
    return Unwrap(Store::Open(db, options)).GetStatistics().flash.rows;
  }
  // Returns the warnings.
  static std::string Put(const std::string& directory) {
    const ProgramResult result = RunProgram({WARMSTONE_TOOL_PATH, "put", directory, "7", "new"});
    CAPTURE(result.err);
    REQUIRE(result.exit_status == 0);
    return result.err;
  }

  const std::string flash = scratch / "fl,a sh";
  const std::string record = db + "/WARMSTONE.flash";
  Options options = WithFlash(flash);
};

TEST_CASE_METHOD(RecordedRig, "writing commands need no flash flags, and keep the cached rows") {
  const std::string before = ReadWholeFile(record);
  std::filesystem::rename(db, other);
  CHECK(Put(other).empty());
  std::filesystem::rename(other, db);
  Tool(0, {"compact", db, "--flash_write_budget=1G/s"});
  CHECK_CONTAINS(Tool(0, {"warm", db, "--json"}), "\"complete\": true");
  CHECK(ReadWholeFile(record) == before);
  CHECK(RowsOnFlash() > 190);
  CHECK(Unwrap(Unwrap(Store::Open(db, options)).Get("7")) == "new");
}

TEST_CASE_METHOD(RecordedRig, "flags win over the record, and start one only where there is none") {
  const std::string before = ReadWholeFile(record);
  const Rows cached = FilesOf(flash);
  const Words flags = {"--flash_path=" + scratch / "spare", "--flash_size=4M"};
  CHECK_CONTAINS(Tool(2, {"warm", db, "--flash_mode=victim"}), "victim");
  Tool(0, {"put", db, "a", "b", "--flash_path="});
  Tool(0, {"warm", db}, flags);
  CHECK((FilesOf(flash) == cached));
  CHECK(ReadWholeFile(record) == before);

  Tool(0, {"put", other, "a", "b"}, flags);
  Tool(0, {"warm", other});
}

TEST_CASE_METHOD(RecordedRig, "the record follows the writer, and means nothing to the library") {
  Store store = Unwrap(Store::Open(db, options));
  REQUIRE_OK(store.AddFlashDevice({scratch / "added", 4 * kMiB}));
  CHECK_CONTAINS(ReadWholeFile(record), "/added 4194304\n");
  REQUIRE_OK(store.DropFlashDevice(flash));
  CHECK(ReadWholeFile(record).find("fl,a") == std::string::npos);
  REQUIRE_OK(store.SetFlashWriteBudget(kMiB));
  const std::string current = ReadWholeFile(record);
  CHECK_CONTAINS(current, "write_budget 1048576/s\n");
  REQUIRE_OK(Unwrap(Store::Open(db, FollowerOptions(options))).SetFlashWriteBudget(kGiB));
  CHECK(ReadWholeFile(record) == current);
  REQUIRE_OK(store.Backup(other));
  CHECK(FilesOf(other, ".flash").empty());
  REQUIRE_OK(store.Close());
  Tool(0, {"warm", db});

  SECTION("a writer without flash") {
    CHECK(Unwrap(Store::Open(db)).GetStatistics().flash.devices == 0);
    CHECK_CONTAINS(Tool(2, {"warm", db}), "no flash on record");
  }
  SECTION("destroying") {
    REQUIRE_OK(Store::Destroy(db));
    CHECK(!std::filesystem::exists(db));
  }
}

TEST_CASE_METHOD(RecordedRig,
                 "a record that is copied, damaged or newer is ignored with a warning") {
  const Rows cached = FilesOf(flash);
  std::string text = ReadWholeFile(record);
  std::string warning;
  SECTION("copied") {
    std::filesystem::rename(db, other);
    ReplaceWithCopy(db, other);
    warning = "copied";
  }
  SECTION("damaged") {
    text.resize(text.size() - 5);
    warning = "damaged";
  }
  SECTION("newer") {
    text[text.find('\n') - 1] = '9';
    warning = "newer";
  }
  WriteWholeFile(record, text);
  CHECK_CONTAINS(Put(db), warning);
  CHECK((FilesOf(flash) == cached));
  CHECK(ReadWholeFile(record) == text);
}

TEST_CASE_METHOD(RecordedRig, "recorded flash that is gone, foreign or in use is left as it is") {
  const std::string before = ReadWholeFile(record);
  std::optional<Store> user;
  std::filesystem::remove_all(flash);
  SECTION("gone") {}
  SECTION("an empty mount point") { std::filesystem::create_directory(flash); }
  SECTION("somebody's file") { WriteWholeFile(flash, "precious"); }
  SECTION("in use") { user = Unwrap(Store::Open(other, options)); }
  const auto type = std::filesystem::status(flash).type();
  CHECK_CONTAINS(Put(db), "without flash");
  CHECK_CONTAINS(Tool(1, {"warm", db}), flash);
  CHECK(std::filesystem::status(flash).type() == type);
  CHECK(std::filesystem::exists(flash + "/warmstone.flash") == user.has_value());
  CHECK(ReadWholeFile(record) == before);
}

}  // namespace
}  // namespace warmstone
