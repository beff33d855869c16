#include <thread>

#include "test/db/operations/rig.h"

namespace warmstone {
namespace {

struct CheckRig : OperationsRig {
  std::vector<std::string> TableFiles() const {
    std::vector<std::string> paths;
    for (const auto& [name, bytes] : FilesOf(path, ".sst")) paths.push_back(path + "/" + name);
    return paths;
  }

  static void FlipBit(const std::string& file, size_t offset) {
    std::string bytes = ReadWholeFile(file);
    bytes.at(offset) ^= 4;
    WriteWholeFile(file, bytes);
  }

  static std::map<std::string, StatusCode> Findings(const Result<CheckResult>& result) {
    std::map<std::string, StatusCode> findings;
    for (const DamagedFile& file : Unwrap(result).damaged)
      findings[file.path] = file.problem.code();
    return findings;
  }
};

TEST_CASE_METHOD(CheckRig, "a check reads every byte from the disk, and leaves flash alone") {
  options.dram_cache_bytes = 64 * kMiB;
  options.rocksdb_options += GENERATE("", ";track_and_verify_wals_in_manifest=true;num_levels=9");
  Load(3000);
  Fill(Unwrap(store->CreateTable("placed", {.directory = scratch / "place"})), 0, 500);
  REQUIRE_OK(store->Flush());
  REQUIRE_OK(store->Put("in the log", "only", kDurableWrite));
  REQUIRE(Unwrap(table.Warm()).complete());
  CostOfScans(0, 3000);

  const Statistics before = store->GetStatistics();
  std::pair<uint64_t, uint64_t> last;
  const CheckResult result = Unwrap(store->Check([&](uint64_t done, uint64_t total) {
    CHECK(done >= last.first);
    last = {done, total};
    return true;
  }));
  const Statistics after = store->GetStatistics();
  CHECK(result.sound());
  CHECK(result.files == TableFiles().size());
  CHECK(result.bytes > 3500 * kRowBytes);
  CHECK(last == std::pair(result.bytes, result.bytes));
  CHECK(after.disk.bytes_read - before.disk.bytes_read >= result.bytes);
  CHECK(after.flash.hits == before.flash.hits);
  CHECK(after.flash.admitted == before.flash.admitted);
}

TEST_CASE_METHOD(CheckRig, "a check names every damaged or missing file, though flash has it") {
  Load(6000);
  const Store follower = Unwrap(Store::Open(path, FollowerOptions()));
  REQUIRE(Unwrap(table.Warm()).complete());
  const std::vector<std::string> files = TableFiles();
  REQUIRE(files.size() >= 6);
  FlipBit(files[0], 500'000);
  std::filesystem::remove(files[1]);
  std::filesystem::resize_file(files[2], 1000);
  FlipBit(files[4], std::filesystem::file_size(files[4]) - 1);
  const std::map<std::string, StatusCode> expected = {{files[0], StatusCode::kCorruption},
                                                      {files[1], StatusCode::kNotFound},
                                                      {files[2], StatusCode::kCorruption},
                                                      {files[4], StatusCode::kCorruption}};
  CHECK(CostOfScans(0, 6000) == 0);
  CHECK(Findings(store->Check()) == expected);
  CHECK(Findings(follower.Check()) == expected);
  CHECK(Unwrap(store->Check()).damaged.at(0).table == "default");

  store.reset();
  CHECK(!Store::Open(path, options).ok());
  const Rows files_before = FilesOf(path);
  CHECK(Findings(Store::CheckDirectory(path)) == expected);
  CHECK((FilesOf(path) == files_before));
}

TEST_CASE_METHOD(CheckRig, "a flipped bit in any block of a table file is found") {
  options.flash = {};
  Load(12);
  store.reset();
  const std::string file = TableFiles().at(0);
  // The footer has no checksum, and is partly padding.
  const size_t block_bytes = std::filesystem::file_size(file) - 53;
  for (size_t offset = 0; offset < block_bytes; offset += offset < 12 * kRowBytes ? 997 : 13) {
    FlipBit(file, offset);
    if (Unwrap(Store::CheckDirectory(path)).sound()) FAIL_CHECK("not found at " << offset);
    FlipBit(file, offset);
  }
  CHECK(Unwrap(Store::CheckDirectory(path)).sound());
}

TEST_CASE_METHOD(CheckRig, "a check of a backup finds whatever would fail its restore") {
  options.flash = {};
  Load(12);
  REQUIRE_OK(store->Put("in the log", std::string(2 * kMiB, 'v'), kDurableWrite));
  const std::string backup = scratch / "backup";
  REQUIRE_OK(Unwrap(Store::Open(path, FollowerOptions())).Backup(backup));
  REQUIRE(!FilesOf(backup, ".log").empty());
  CHECK(Unwrap(Store::CheckDirectory(backup)).sound());
  for (const auto& [name, bytes] : FilesOf(backup)) {
    if (bytes.empty()) continue;
    const std::string file = backup + "/" + name;
    CAPTURE(name);
    FlipBit(file, bytes.size() - 2);
    const Result<CheckResult> result = Store::CheckDirectory(backup);
    if (name == "WARMSTONE.backup") {
      CHECK(CodeOf(result) == StatusCode::kCorruption);
    } else {
      CHECK(Findings(result) == std::map<std::string, StatusCode>{{file, StatusCode::kCorruption}});
      CHECK(result->damaged.at(0).table == (name.ends_with(".sst") ? "default" : ""));
      std::filesystem::remove(file);
      const Result<CheckResult> without = Store::CheckDirectory(backup);
      CHECK(!(without.ok() && without->sound()));
    }
    WriteWholeFile(file, bytes);
  }
}

TEST_CASE_METHOD(CheckRig, "files that are compacted away under a check are not missing") {
  Load(4000);
  int calls = 0;
  const CheckResult result = Unwrap(Store::CheckDirectory(
      path, [&](uint64_t, uint64_t) { return ++calls != 2 || store->Compact().ok(); }));
  CHECK(result.sound());
  CHECK(result.files >= TableFiles().size());

  calls = 0;
  const CheckResult cancelled = Unwrap(Store::CheckDirectory(
      path, [&](uint64_t, uint64_t) { return ++calls > 1 ? calls < 3 : store->Compact().ok(); }));
  CHECK(cancelled.cancelled);
  CHECK(cancelled.damaged.empty());
}

TEST_CASE_METHOD(CheckRig, "a check can be cancelled or closed on, and needs a store") {
  Load(3000);
  int calls = 0;
  const CheckResult cancelled =
      Unwrap(store->Check([&](uint64_t, uint64_t) { return ++calls < 3; }));
  CHECK(calls == 3);
  CHECK(cancelled.cancelled);
  CHECK(cancelled.damaged.empty());
  CHECK(!cancelled.sound());

  REQUIRE_OK(store->Backup(scratch / "backup"));
  CHECK(Unwrap(Store::CheckDirectory(scratch / "backup")).bytes > 3000 * kRowBytes);

  std::optional<std::jthread> closer;
  const auto close = [&](uint64_t, uint64_t) {
    if (!closer) closer.emplace([this] { static_cast<void>(store->Close()); });
    while (store->CatchUp().ok()) std::this_thread::yield();
    return true;
  };
  CHECK(CodeOf(store->Check(close)) == StatusCode::kClosed);
  closer.reset();

  CHECK(CodeOf(Store::CheckDirectory(scratch / "nowhere")) == StatusCode::kNotFound);
  CHECK(CodeOf(Store::CheckDirectory("")) == StatusCode::kInvalidArgument);
  const auto [manifest, bytes] = *FilesOf(path).lower_bound("MANIFEST");
  FlipBit(path + "/" + manifest, 10);
  CHECK(CodeOf(Store::CheckDirectory(path)) == StatusCode::kCorruption);
  std::filesystem::remove(path + "/CURRENT");
  CHECK(CodeOf(Store::CheckDirectory(path)) == StatusCode::kCorruption);
}

}  // namespace
}  // namespace warmstone
