// What changes beside a store's reads and writes: its flash devices, and the taking of a backup.
#include <atomic>
#include <thread>

#include "test/db/operations/rig.h"
#include "test/support/copy_directory.h"

namespace warmstone {
namespace {

using ChangeRig = OperationsRig;

TEST_CASE_METHOD(ChangeRig, "a store stays warm through adding a device, and through reopening") {
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks, FlashMode::kVictim);
  options.flash.admission = Admission::kAll;
  options.dram_cache_bytes = 64 * kKiB;
  Load(800);
  REQUIRE(CostOfGets(0, 800) > 160);
  options.flash.devices.push_back({scratch / "second", 8 * kMiB});
  REQUIRE_OK(store->AddFlashDevice(options.flash.devices.back()));
  CHECK(flash().devices_working == 2);
  CHECK(CostOfGets(0, 800) == 0);
  const uint64_t rows = flash().rows;
  Reopen();
  CHECK(flash().rows + 20 > rows);
  CHECK(CostOfGets(0, 800) == 0);
}

TEST_CASE_METHOD(ChangeRig, "a device that comes back serves no stale row") {
  const FlashDevice second{scratch / "second", 8 * kMiB};
  if (GENERATE(false, true)) options.flash.devices.clear();
  options.flash.devices.push_back(second);
  Load(400);
  CostOfGets(0, 400);
  Reopen();
  REQUIRE(flash().rows > 360);
  REQUIRE_OK(store->DropFlashDevice(second.path));
  CHECK(flash().rows < 360);
  Fill(table, 0, 400, 1, /*version=*/1);

  SECTION("in this process") { REQUIRE_OK(store->AddFlashDevice(second)); }
  SECTION("after a restart") { Reopen(); }
  SECTION("after a crash") {
    const auto copy = [&](const std::string& from) {
      ReplaceWithCopy(from + ".crashed", from);
      return from + ".crashed";
    };
    for (FlashDevice& device : options.flash.devices) device.path = copy(device.path);
    store = Unwrap(Store::Open(copy(path), options));
    table = store->default_table();
  }
  CostOfGets(0, 400, /*version=*/1);
  CHECK(flash().devices_working == options.flash.devices.size());
}

TEST_CASE_METHOD(ChangeRig, "a placed table is cached only while no flash is beside it") {
  Load(100);
  REQUIRE_OK(table.MoveTo(scratch / "place"));
  CHECK(CodeOf(table.Warm()) == StatusCode::kNotSupported);
  REQUIRE_OK(store->DropFlashDevice(scratch / "flash"));
  CHECK_OK(table.Warm());
  REQUIRE_OK(store->AddFlashDevice({scratch / "second", 4 * kMiB}));
  CHECK(CodeOf(table.Warm()) == StatusCode::kNotSupported);
  CHECK(CodeOf(store->AddFlashDevice({scratch / "place", 4 * kMiB})) == StatusCode::kAlreadyExists);
  CHECK(CodeOf(store->AddFlashDevice({path, 4 * kMiB})) == StatusCode::kAlreadyExists);
}

TEST_CASE_METHOD(ChangeRig, "a store that was opened without flash refuses changes to it") {
  const FlashDevice device = options.flash.devices[0];
  options.flash = {};
  Reopen();
  CHECK_CONTAINS(MessageOf(store->AddFlashDevice(device)), "opened without flash");
  CHECK(!std::filesystem::exists(device.path));
  CHECK(CodeOf(store->DropFlashDevice(device.path)) == StatusCode::kNotSupported);
  CHECK(CodeOf(store->SetFlashWriteBudget(kMiB)) == StatusCode::kNotSupported);
  REQUIRE_OK(store->Close());
  CHECK(CodeOf(store->AddFlashDevice(device)) == StatusCode::kClosed);
}

// Each write adds an entry to one table and counts it in another.
TEST_CASE_METHOD(ChangeRig, "a backup taken under writes restores to one moment of them") {
  options.write_buffer_bytes = 64 * kKiB;
  options.rocksdb_options = "level0_file_num_compaction_trigger=2";
  Reopen();
  const Table entries = Unwrap(store->CreateTable("entries", {.directory = scratch / "place"}));
  std::atomic<int> written = 0;
  std::atomic<bool> failed = false;
  std::jthread writer([&](const std::stop_token& stop) {
    for (int row = 0; !stop.stop_requested() && !failed; written = ++row) {
      Batch batch;
      batch.Put(entries, Key(row), std::to_string(row));
      batch.Put("count", std::to_string(row + 1));
      failed = !store->Write(batch).ok();
    }
  });
  std::vector<std::pair<int, int>> windows;
  while (windows.size() < 3) {
    for (const int goal = written + 1500; written < goal && !failed;) std::this_thread::yield();
    const int before = written;
    REQUIRE_OK(store->Backup(scratch / ("backup" + std::to_string(windows.size()))));
    windows.emplace_back(before, written + 1);
  }
  writer = {};
  REQUIRE(!failed);

  for (size_t backup = 0; backup < windows.size(); ++backup) {
    const std::string restored_path = scratch / ("restored" + std::to_string(backup));
    REQUIRE_OK(Store::Restore(scratch / ("backup" + std::to_string(backup)), restored_path));
    const Store restored = Unwrap(Store::Open(restored_path));
    const int count = std::stoi(Unwrap(restored.Get("count")));
    CHECK(count >= windows[backup].first);
    CHECK(count <= windows[backup].second);
    const Rows rows = RowsOf(Unwrap(restored.OpenTable("entries")).NewCursor());
    REQUIRE(std::ssize(rows) == count);
    CHECK(rows.rbegin()->first == Key(count - 1));
    CHECK(Unwrap(restored.Check()).sound());
  }
}

}  // namespace
}  // namespace warmstone
