// The flash cache on paths that are damaged, resized, foreign, failing or hung.
#include <filesystem>
#include <fstream>
#include <thread>

#include "cache/flash_admin.h"
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"
#include "test/support/loop_device.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

constexpr Entries kBlocks{0, 800, 4000};
constexpr Entries kLaterBlocks{1000, 1200, 4000};
constexpr Duration kLongestPause = std::chrono::seconds(33);

void Overwrite(const std::string& path, uint64_t offset, std::string_view bytes) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset)) << bytes << std::flush;
  REQUIRE(file.good());
}

struct Damage {
  std::string name;
  std::function<void(const std::string& path)> inflict;
  uint64_t least_hits = 0;  // Of kBlocks.
  uint64_t most_hits = 0;
};

std::vector<Damage> Damages() {
  const auto flip = [](const std::string& path) {
    std::string bytes = ReadWholeFile(path);
    for (size_t at = 5000; at < 2 * kMiB; at += 50'000) bytes[at] ^= 1;
    Overwrite(path, 0, bytes);
  };
  return {
      {"flip", flip, 700, 770},
      {"zero a part", [](auto& path) { Overwrite(path, 0, std::string(kMiB, '\0')); }, 520, 560},
      {"scribble", [](auto& path) { Overwrite(path, 0, ValueFor(0, 4 * kMiB)); }, 0, 0},
      {"truncate", [](auto& path) { fs::resize_file(path, kMiB + 100); }, 230, 270},
      {"empty", [](auto& path) { fs::resize_file(path, 0); }, 0, 0},
  };
}

void OpenWarm(CacheRig& rig) {
  rig.Open();
  rig.Fill(kBlocks);
  REQUIRE(rig.TakeCheckpoint());
  rig.Open();
}

void WaitOutThePause(CacheRig& rig) {
  rig.clock.Advance(kLongestPause);
  rig->RunBackgroundWork();
}

void CheckCachesOnFlash(CacheRig& rig) {
  rig.Fill(kLaterBlocks, {.priority = Priority::kKeep});
  rig.Open();
  CHECK(rig.Hits(kLaterBlocks) >= 195);
}

TEST_CASE("Of flash that was damaged while closed, what is sound is kept") {
  const Damage damage = GENERATE(from_range(Damages()));
  INFO(damage.name);
  CacheRig rig;
  OpenWarm(rig);
  rig.Close();
  damage.inflict(rig.FlashFile());
  rig.Open();
  CHECK(rig.log().size() == 1);
  const uint64_t hits = rig.Hits(kBlocks);
  CHECK(hits >= damage.least_hits);
  CHECK(hits <= damage.most_hits);
  CHECK(rig.log().size() <= 2);
  CheckCachesOnFlash(rig);
}

TEST_CASE("Of flash that is damaged while open, what is sound is served") {
  const Damage damage = GENERATE(from_range(Damages()));
  INFO(damage.name);
  CacheRig rig;
  OpenWarm(rig);
  damage.inflict(rig.FlashFile());
  const uint64_t hits = rig.Hits(kBlocks);
  CHECK(hits >= damage.least_hits);
  CHECK(hits <= damage.most_hits);
  CHECK(rig.log().size() == 2);  // The opening, and the damage.

  for (int round = 0; round < 4; ++round) {
    WaitOutThePause(rig);
    rig.ReadThrough(kBlocks);
  }
  CHECK(rig.Hits(kBlocks) > 750);
  CheckCachesOnFlash(rig);
}

TEST_CASE("Deleted flash serves on while it is open, and then starts empty") {
  CacheRig rig;
  OpenWarm(rig);
  fs::remove_all(rig.options.devices[0].path);
  CHECK(rig.Hits(kBlocks) >= 795);
  rig.Open();
  CHECK(rig.Hits(kBlocks) == 0);
  CheckCachesOnFlash(rig);
}

TEST_CASE("Flash of another format version is wiped, with one log line") {
  CacheRig rig;
  OpenWarm(rig);
  rig.Close();
  Overwrite(rig.FlashFile(), 16, "\x07");
  Overwrite(rig.FlashFile(), 3 * kMiB, "in the clear");
  CHECK(Unwrap(InspectFlash(rig.options.devices[0].path)).format_version == 7);
  rig.Open();
  REQUIRE(rig.log().size() == 1);
  CHECK_CONTAINS(rig.log()[0], "format version 7");
  CHECK(ReadWholeFile(rig.FlashFile()).find("in the clear") == std::string::npos);
  CHECK(rig.statistics().entries == 0);
  CheckCachesOnFlash(rig);
}

TEST_CASE("Resized flash keeps the rows and blocks that still lie within it") {
  CacheRig rig(8 * kMiB);
  rig.Open();
  const Entries rows{0, 1000, 100, EntryKind::kRow};
  const Entries blocks{0, 1800, 4000};
  rig.Fill(rows);
  rig->Flush();
  rig.Fill(blocks);
  REQUIRE(rig.TakeCheckpoint());
  const auto [size_bytes, least_hits] =
      GENERATE(std::pair(4 * kMiB, 900U), std::pair(40 * kMiB, 1790U));
  rig.options.devices[0].size_bytes = size_bytes;
  rig.Open();
  REQUIRE(rig.log().size() == 1);
  CHECK_CONTAINS(rig.log()[0], "its size was 8 MiB");
  CHECK(fs::file_size(rig.FlashFile()) == size_bytes);
  CHECK(rig.Hits(rows) >= 990);
  CHECK(rig.Hits(blocks) >= least_hits);
}

TEST_CASE("Erased blocks stay away however often the cache is reopened") {
  CacheRig rig;
  OpenWarm(rig);
  rig->EraseGroup(0);
  for (int opening = 0; opening < 3; ++opening) {
    REQUIRE(rig.TakeCheckpoint());
    rig.Open();
    CHECK(rig.statistics().entries == 0);
  }
  CheckCachesOnFlash(rig);
}

TEST_CASE("Caching resumes when a full disk has room again") {
  CacheRig rig;
  OpenWarm(rig);
  rig.faults[0].Add({.fault = Fault::kNoSpace, .times = kForGood});
  rig.Fill({2000, 2100, 4000});
  rig.clock.Advance(kLongestPause);
  CHECK(!rig.TakeCheckpoint());
  WaitOutThePause(rig);
  CHECK(rig.statistics().devices_working == 0);
  CHECK_CONTAINS(rig.statistics().last_error, "No space");
  CHECK(rig.log().size() == 2);
  CHECK(rig.Hits(kBlocks) >= 790);

  rig.faults[0].Heal();
  WaitOutThePause(rig);
  CHECK(rig.statistics().devices_working == 1);
  CHECK_CONTAINS(rig.log().back(), "back in service");
  CHECK(rig->CheckpointDue());
  CheckCachesOnFlash(rig);
}

TEST_CASE("Flash that is unusable at open is done without, unless it is required") {
  CacheRig rig;
  SECTION("no such directory") { rig.options.devices[0].path += "/missing/flash"; }
  SECTION("no space") { rig.faults[0].Add({.fault = Fault::kNoSpace, .times = kForGood}); }
  rig.Open();
  REQUIRE(rig.log().size() == 1);
  CHECK_CONTAINS(rig.log()[0], "RUNNING WITHOUT IT");
  CHECK(rig.statistics().devices_working == 0);
  CHECK(rig.ReadThrough({0, 10}) + rig.Hits({0, 10}) == 0);
  CHECK(!rig.TakeCheckpoint());

  rig.options.required = true;
  CHECK_CONTAINS(rig.TryOpen().message(), rig.options.devices[0].path);
}

TEST_CASE("A path that holds something else is an error, and nothing is touched") {
  CacheRig rig(4 * kMiB, 2);
  const std::string path = rig.options.devices[1].path;
  const std::string theirs = GENERATE(false, true) ? path : path + "/letters";
  fs::create_directories(fs::path(theirs).parent_path());
  WriteWholeFile(theirs, "precious");
  const Status status = rig.TryOpen();
  CHECK(status.code() == StatusCode::kAlreadyExists);
  CHECK_CONTAINS(status.message(), path);
  CHECK(FormatFlash({path, 4 * kMiB}, true).status().code() == StatusCode::kAlreadyExists);
  CHECK(ClearFlash(path).code() == StatusCode::kAlreadyExists);
  CHECK(ReadWholeFile(theirs) == "precious");
  CHECK(!fs::exists(rig.options.devices[0].path));
}

TEST_CASE("Flash that is in use can be inspected, and nothing more") {
  CacheRig rig;
  OpenWarm(rig);
  const std::string path = rig.options.devices[0].path;
  const Status status = FlashCache::Open(rig.options).status();
  CHECK(status.code() == StatusCode::kBusy);
  CHECK_CONTAINS(status.message(), path);
  CHECK(ClearFlash(path).code() == StatusCode::kBusy);
  CHECK(Unwrap(InspectFlash(path)).entries_written == rig.statistics().entries);

  rig.Close();
  REQUIRE_OK(ClearFlash(path));
  rig.Open();
  CHECK(rig.statistics().entries == 0);
}

TEST_CASE("A block device is claimed only by formatting, which is safe to repeat") {
  CacheRig rig;
  const std::string theirs = "a file system" + std::string(8 * kMiB - 13, '\0');
  WriteWholeFile(rig.directory / "disk", theirs);
  const LoopDevice loop(rig.directory / "disk");
  if (loop.path.empty()) {
    WARN("skipped: losetup cannot make a loop device here");
    return;
  }
  rig.options.devices = {{loop.path, kGiB}};
  CHECK(rig.TryOpen().code() == StatusCode::kAlreadyExists);
  CHECK(FormatFlash({loop.path, 0}, false).status().code() == StatusCode::kAlreadyExists);
  CHECK((ReadWholeFile(rig.directory / "disk") == theirs));

  CHECK(Unwrap(FormatFlash({loop.path, 0}, true)));
  OpenWarm(rig);
  rig.Close();
  CHECK(!Unwrap(FormatFlash({loop.path, 0}, false)));
  rig.Open();
  CHECK(rig.Hits(kBlocks) >= 795);
  rig.Close();
  REQUIRE_OK(ClearFlash(loop.path));
  rig.Open();
  CHECK(rig.statistics().entries == 0);
  rig.Close();
}

TEST_CASE("Several devices share the entries, and a missing one takes only its own away") {
  CacheRig rig(4 * kMiB, 3);
  rig.Open();
  const Entries rows{0, 3000, 1000, EntryKind::kRow};
  rig.Fill(rows);
  REQUIRE(rig.TakeCheckpoint());
  rig.faults[1].Add({.times = kForGood});
  rig.Open();
  CHECK(rig.statistics().devices_working == 2);
  CHECK(rig.Hits(rows) == Approx(2000).margin(150));

  // Its rows are out of date by the time that it returns.
  rig->EraseAllRows();
  REQUIRE(rig.TakeCheckpoint("without it"));
  REQUIRE(rig.TakeCheckpoint("without it"));
  rig.faults[1].Heal();
  rig.Open();
  CHECK(rig->recovered_tag() == "without it");
  CHECK(rig.statistics().rows == 0);
}

TEST_CASE("A working device takes over the blocks of one that has failed for good") {
  CacheRig rig(4 * kMiB, 2);
  OpenWarm(rig);
  rig.faults[0].Add({.times = kForGood});
  rig.ReadThrough(kBlocks);
  CHECK(rig.statistics().devices_working == 1);
  CHECK(rig.Hits(kBlocks) >= 790);
  CHECK(rig.TakeCheckpoint());
}

TEST_CASE("Lookups and offers go on while a write hangs") {
  CacheRig rig;
  rig.environment.background_thread = true;
  rig.Open();
  rig.Fill(kBlocks, {.may_wait = true});
  rig->Flush();
  const uint64_t hits = rig.Hits(kBlocks);
  rig.faults[0].Add({.fault = Fault::kHang, .call = DeviceCall::kWrite});
  rig.Fill({2000, 4000, 4000});
  rig.faults[0].WaitUntilHung();
  CHECK(rig.Hits(kBlocks) > hits * 9 / 10);
  CHECK(rig.statistics().dropped > 0);
  rig.faults[0].Heal();
}

// Until a call that was stuck has returned, the device counts as hung and its path as in use.
template <typename Condition>
void Await(const Condition& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST_CASE("A hung device costs one time-out, and does not keep the cache from closing") {
  CacheRig rig;
  OpenWarm(rig);
  rig.environment.io_timeout = std::chrono::seconds(1);
  Await([&rig] { return rig.TryOpen().ok() && rig.statistics().entries > 790; });
  rig.faults[0].Add({.fault = Fault::kHang, .times = kForGood});
  SECTION("service resumes") {
    const uint64_t calls = rig.faults[0].calls();
    CHECK(rig.Hits(kBlocks) == 0);
    CHECK(rig.faults[0].calls() - calls <= 1);
    CHECK(rig.statistics().devices_working == 0);
    CHECK_CONTAINS(rig.log().back(), "reads go to disk");
    rig.faults[0].Heal();
    Await([&rig] {
      WaitOutThePause(rig);
      return rig.Hits(kBlocks) > 790;
    });
  }
  SECTION("closing") {
    REQUIRE(rig.Offer(EntryKind::kBlock, 5000, "to be written"));
    rig.Close();
    rig.faults[0].Heal();
  }
  rig.environment.io_timeout = std::chrono::minutes(1);
  Await([&rig] { return rig.TryOpen().ok() && rig.statistics().devices_working == 1; });
  CHECK(rig.Hits(kBlocks) > 790);
}

}  // namespace
}  // namespace warmstone
