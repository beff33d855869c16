// The record of what is hot, and the refill of flash that has come back empty.

#include <chrono>
#include <random>
#include <thread>

#include "db/refill/record_files.h"
#include "db/rocks/compat.h"
#include "test/db/operations/rig.h"
#include "warmstone/rocksdb.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

template <typename Condition>
void AwaitRefillState(const Condition& holds) {
  for (int tries = 0; !holds(); ++tries) {
    if (tries == 60'000) FAIL("the refill did not get there");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// A closed store in files of 1 MiB, whose flash has every tenth row, or the blocks of those.
struct RefillRig : OperationsRig {
  static constexpr int kRows = 12'000;
  static constexpr int kHotStep = 10;
  static constexpr uint64_t kHotRows = kRows / kHotStep;

  // It does not compress.
  static std::string Noise(int row, int version = 0) {
    std::minstd_rand random(static_cast<uint32_t>(row * 8 + version + 1));
    std::string value(300, '\0');
    for (char& byte : value) byte = static_cast<char>(random() >> 8);
    return value;
  }

  void Warm(FlashMode mode = FlashMode::kAuto) {
    options.flash.mode = mode;
    options.flash.admission = Admission::kAll;
    options.block_bytes = kKiB;
    Reopen();
    for (int row = 0; row < kRows; ++row) {
      if (!table.Put(Key(row), Noise(row)).ok()) FAIL("row " << row << " was not written");
    }
    REQUIRE_OK(store->Compact());
    for (int round = 0; round < 20 && CostOfHotRows() > 0;) ++round;
    REQUIRE(CostOfHotRows() == 0);
    CloseWithWholeRecord();
  }

  // The last admissions may be too few for a record to be due, so this has it written anew.
  void CloseWithWholeRecord() {
    store.reset();
    for (const HotPartName& name : ListHotParts(path)) DeleteHotPart(path, name);
    Reopen();
    AwaitRefillState([&] { return ListHotParts(path).size() == options.flash.devices.size(); });
    store.reset();
  }

  uint64_t CostOfHotRows(int version = 0) const {
    const uint64_t before = disk_reads();
    for (int i = 0; i < kRows; i += kHotStep) {
      const int row = i * 7919 % kRows;
      if (table.Get(Key(row)).value_or("") != Noise(row, version)) FAIL("wrong row " << row);
    }
    return disk_reads() - before;
  }

  void WipeAndReopen() {
    store.reset();
    fs::remove_all(options.flash.devices[0].path);
    Reopen();
  }
  void AwaitRefill() const {
    AwaitRefillState([&] { return flash().refills_running == 0; });
  }
  // The budget holds the refill up after some of the entries.
  void BeginSlowRefill() {
    options.flash.write_budget_bytes_per_second = 16 * kKiB;
    WipeAndReopen();
    options.flash.write_budget_bytes_per_second = 0;
    AwaitRefillState([&] { return flash().refilled > 0; });
  }
  Rows Record() const {
    Rows files;
    for (const HotPartName& name : ListHotParts(path))
      files[name.FileName()] = ReadHotPart(path, name).value_or("");
    return files;
  }
};

TEST_CASE_METHOD(RefillRig, "wiped flash refills itself in a few large reads, again and again") {
  Warm(GENERATE(FlashMode::kAuto, FlashMode::kBlocks));
  for (int wipe = 0; wipe < 2; ++wipe) {
    const Rows record = Record();
    REQUIRE(record.size() == 1);
    CHECK(record.begin()->second.size() <= options.flash.devices[0].size_bytes / 50);
    WipeAndReopen();
    AwaitRefill();
    const Statistics refilled = store->GetStatistics();
    CHECK(refilled.flash.refilled >= kHotRows);
    CHECK(refilled.flash.refilled <= refilled.flash.refill_listed + 20);
    CHECK(refilled.flash.hits + refilled.flash.misses == 0);
    CHECK(refilled.disk.reads < 100);
    CHECK_CONTAINS(FormatPrometheus(refilled), "warmstone_flash_refilled_total");
    CHECK(CostOfHotRows() == 0);
    CHECK(!Record().contains(record.begin()->first));
  }

  // Now there is nothing to refill, and nothing new to record.
  store.reset();
  const Rows record = Record();
  Reopen();
  CHECK(flash().refills_running == 0);
  CHECK(CostOfHotRows() == 0);
  store.reset();
  CHECK(Record() == record);
}

TEST_CASE_METHOD(RefillRig, "blocks that only flash had compressed are refilled") {
  options.flash.mode = FlashMode::kBlocks;
  Reopen();
  const auto half_noise = [](int row) { return Noise(row) + Value(row); };
  for (int row = 0; row < 4000; ++row) REQUIRE_OK(table.Put(Key(row), half_noise(row)));
  REQUIRE_OK(store->Compact());
  const auto cost = [&] {
    const uint64_t before = disk_reads();
    for (int row = 0; row < 4000; row += 20)
      REQUIRE(Unwrap(table.Get(Key(row))) == half_noise(row));
    return disk_reads() - before;
  };
  CHECK(cost() == 200);
  CHECK(flash().used_bytes < 200 * 2 * kKiB);
  REQUIRE_OK(store->Close());
  REQUIRE(!Record().empty());
  CloseWithWholeRecord();
  WipeAndReopen();
  AwaitRefill();
  CHECK(cost() == 0);
}

TEST_CASE_METHOD(RefillRig, "one wiped device of two is refilled") {
  options.flash.devices.push_back({scratch / "second", 8 * kMiB});
  Warm();
  WipeAndReopen();
  AwaitRefill();
  CHECK(flash().refilled > kHotRows / 4);
  CHECK(CostOfHotRows() == 0);
  AwaitRefillState([&] { return Record().size() == 2; });
}

TEST_CASE_METHOD(RefillRig, "a device that takes the place of a dropped one is refilled") {
  Warm();
  Reopen();
  REQUIRE_OK(store->DropFlashDevice(scratch / "flash"));
  REQUIRE_OK(store->AddFlashDevice({scratch / "new", 8 * kMiB}));
  AwaitRefillState([&] { return flash().refilled > 0; });
  AwaitRefill();
  CHECK(CostOfHotRows() == 0);
}

TEST_CASE_METHOD(RefillRig, "an interrupted refill keeps the record, and goes on") {
  Warm();
  const Rows record = Record();
  BeginSlowRefill();
  CHECK(flash().refills_running == 1);
  store.reset();
  CHECK(Record() == record);
  Reopen();
  AwaitRefill();
  CHECK(CostOfHotRows() == 0);
}

TEST_CASE_METHOD(RefillRig, "a refill goes on in flash that misses have filled") {
  options.flash.devices[0].size_bytes = 4 * kMiB;
  Warm();
  const std::string record = path + "-record";
  fs::create_directory(record);
  const Rows parts = Record();
  for (const auto& [name, bytes] : parts) fs::rename(path + "/" + name, record + "/" + name);
  WipeAndReopen();
  for (int row = 0; row < kRows; ++row) {
    if (row % kHotStep != 0 && !table.Get(Key(row)).ok()) FAIL("row " << row << " is missing");
  }
  REQUIRE(flash().evicted > 0);
  store.reset();
  for (const HotPartName& name : ListHotParts(path)) DeleteHotPart(path, name);
  fs::copy(record, path);
  Reopen();
  AwaitRefillState([&] { return flash().refilled > 0; });
  AwaitRefill();
  CHECK(flash().refilled > kHotRows * 9 / 10);
}

TEST_CASE_METHOD(RefillRig, "a refill never puts back a row that has changed since it was read") {
  Warm();
  {
    // That outdates the record's blocks. So the budget holds up rows that have been scanned.
    Store plain = Unwrap(Store::Open(path));
    for (int row = 1; row < kRows; row += 100) REQUIRE(plain.Put(Key(row), Noise(row)).ok());
    REQUIRE_OK(plain.Compact());
  }
  BeginSlowRefill();
  CHECK(flash().rows > 0);
  const bool by_range = GENERATE(false, true);
  CHECK(flash().refills_running == 1);
  if (by_range) REQUIRE_OK(table.DeleteRange(Key(0), Key(kRows)));
  for (int row = 0; row < kRows && !by_range; row += kHotStep)
    REQUIRE(table.Put(Key(row), Noise(row, 1)).ok());
  REQUIRE_OK(store->SetFlashWriteBudget(0));
  AwaitRefill();
  for (int row = 0; row < kRows; row += kHotStep)
    REQUIRE(table.Get(Key(row)).value_or("") == (by_range ? "" : Noise(row, 1)));
}

TEST_CASE_METHOD(RefillRig, "a restored backup refills its flash, under a key of its own") {
  Warm();
  REQUIRE_OK(
      Unwrap(Store::Open(path, GENERATE(Options(), FollowerOptions()))).Backup(scratch / "backup"));
  const std::string key = ReadWholeFile(path + "/WARMSTONE.key");
  REQUIRE_OK(Store::Destroy(path));
  CHECK(!fs::exists(path));
  REQUIRE_OK(Store::Restore(scratch / "backup", path));
  WipeAndReopen();
  AwaitRefill();
  CHECK(ReadWholeFile(path + "/WARMSTONE.key") != key);
  CHECK(flash().rows >= kHotRows);
  CHECK(CostOfHotRows() == 0);
}

TEST_CASE_METHOD(RefillRig, "a refill passes over what it cannot use") {
  Warm();
  auto [name, bytes] = *Record().begin();
  SECTION("a damaged record") {
    bytes[bytes.size() / 2] ^= 1;
    WriteWholeFile(path + "/" + name, bytes);
  }
  SECTION("one that is cut short") { fs::resize_file(path + "/" + name, bytes.size() / 2); }
  SECTION("a table that is no longer cached") {
    REQUIRE_OK(Unwrap(Store::Open(path)).default_table().SetPolicy(CachePolicy::kNone));
  }
  SECTION("mode=victim") { options.flash.mode = FlashMode::kVictim; }
  SECTION("a follower") { options.read_only = true; }
  WipeAndReopen();
  AwaitRefill();
  CHECK(flash().refilled == 0);
  CHECK(CostOfHotRows() > 0);
}

TEST_CASE_METHOD(RefillRig,
                 "an attached database refills its blocks, and its record goes with it") {
  Warm(FlashMode::kBlocks);
  fs::remove_all(scratch / "flash");
  const FlashTier tier = Unwrap(FlashTier::Open(options.flash));
  rocksdb::Options attached;
  attached.disable_auto_compactions = true;
  REQUIRE_OK(tier.Attach(attached));
  const Rows record = Record();
  {
    std::vector<rocksdb::ColumnFamilyHandle*> families;
    const auto db =
        Unwrap(OpenRocksDb(OpenAs::kPrimary, attached, path, {{"default", attached}}, families));
    AwaitRefillState([&] { return tier.GetStatistics().flash.refills_running == 0; });
    CHECK(tier.GetStatistics().flash.refilled >= kHotRows);
    const uint64_t before = tier.GetStatistics().disk.reads;
    std::string value;
    for (int i = 0; i < kRows; i += kHotStep)
      REQUIRE(db->Get({}, Key(i * 7919 % kRows), &value).ok());
    CHECK(tier.GetStatistics().disk.reads == before);
    REQUIRE(db->DestroyColumnFamilyHandle(families[0]).ok());
  }
  REQUIRE(Record().size() == 1);
  CHECK(Record().begin()->second.size() > record.begin()->second.size() / 2);
  REQUIRE(rocksdb::DestroyDB(path, attached).ok());
  CHECK(Record().empty());
}

}  // namespace
}  // namespace warmstone
