// Advice from real stores and attached databases, against what real flash then does.
#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <cmath>
#include <filesystem>
#include <random>

#include "db/refill/record_files.h"
#include "db/rocks/compat.h"
#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/memory_device.h"
#include "test/support/seed.h"
#include "warmstone/rocksdb.h"

namespace warmstone {
namespace {

constexpr int kAdvisedRows = 16'000;
constexpr int kAdvisedGets = 30'000;
constexpr double kTolerance = 0.05;

std::string AdvisedKey(int row) { return "secret-" + std::to_string(1'000'000 + row); }

Options AdvisedOptions() {
  Options options;
  options.dram_cache_bytes = 512 * kKiB;
  options.block_bytes = 8 * kKiB;
  options.compression = Compression::kNone;
  return options;
}

// Rows of 4,000 bytes that compress to a half.
void LoadAdvisedRows(const std::string& path) {
  Store store = Unwrap(Store::Open(path, AdvisedOptions()));
  std::mt19937_64 random(TestSeed());
  std::vector<uint64_t> words(500);
  for (int row = 0; row < kAdvisedRows; ++row) {
    std::generate_n(words.begin(), words.size() / 2, std::ref(random));
    REQUIRE_OK(
        store.Put(AdvisedKey(row), {reinterpret_cast<char*>(words.data()), 4000}, kUnloggedWrite));
  }
  REQUIRE_OK(store.Close());
}

// Zipf 0.9, with the hot rows scattered.
std::vector<std::string> SkewedKeys(int count) {
  std::vector<double> weights(kAdvisedRows);
  for (int rank = 0; rank < kAdvisedRows; ++rank) {
    weights[rank * 7919 % kAdvisedRows] = std::pow(rank + 1, -0.9);
  }
  std::discrete_distribution<int> draw(weights.begin(), weights.end());
  std::mt19937_64 random(TestSeed());
  std::vector<std::string> keys(count);
  for (std::string& key : keys) key = AdvisedKey(draw(random));
  return keys;
}

// Returns the disk reads per Get of the last third.
double ReadSkewed(const Store& store, int count = kAdvisedGets) {
  uint64_t reads_before = 0;
  int done = 0;
  int found = 0;
  for (const std::string& key : SkewedKeys(count)) {
    if (done++ == count / 3 * 2) reads_before = store.GetStatistics().disk.reads;
    if (store.Get(key).ok()) ++found;
  }
  REQUIRE(found == count);
  return static_cast<double>(store.GetStatistics().disk.reads - reads_before) * 3 / count;
}

// On flash that is never too slow to take what it is offered.
Store OpenOnQuickFlash(const std::string& path, uint64_t flash_bytes, FlashMode mode) {
  // Or it would be refilled with what the same keys made hot in the run before.
  for (const HotPartName& name : ListHotParts(path)) DeleteHotPart(path, name);
  Options options = AdvisedOptions();
  options.flash.devices = {{path + "-flash" + std::to_string(flash_bytes), flash_bytes}};
  options.flash.mode = mode;
  options.flash.required = true;
  StoreEnvironment environment;
  environment.flash.wrap_device = [flash_bytes](std::unique_ptr<Device> device, size_t /*index*/) {
    static std::string bytes;  // One store at a time.
    bytes.assign(flash_bytes, '\0');
    return std::make_unique<MemoryDevice>(bytes, std::move(device));
  };
  return Unwrap(OpenStore(path, options, environment));
}

TEST_CASE("a run without flash predicts the disk reads with it") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  LoadAdvisedRows(path);
  const AdviceOptions sizes{{4 * kMiB, 8 * kMiB, 12 * kMiB}};
  Store store = Unwrap(Store::Open(path, AdvisedOptions()));
  CHECK(!Unwrap(store.Advise()).reliable);
  const double without_flash = ReadSkewed(store);
  const Advice advice = Unwrap(store.Advise(sizes));
  REQUIRE_OK(store.Close());
  CHECK(CodeOf(store.Advise()) == StatusCode::kClosed);
  CHECK(advice.gets == kAdvisedGets);
  CHECK(std::abs(advice.without_flash.disk_reads_per_get - without_flash) < kTolerance);
  REQUIRE(advice.tables.size() == 1);
  CHECK(advice.tables[0].name == "default");

  // Neither a moment's use with other settings nor a follower loses it, and it holds no key.
  CHECK(Unwrap(Store::Open(path)).Get(AdvisedKey(1)).ok());
  const Advice saved = Unwrap(Unwrap(Store::Open(path, FollowerOptions())).Advise(sizes));
  CHECK(saved.forecasts.at(1).disk_reads_per_get == advice.forecasts.at(1).disk_reads_per_get);
  CHECK(ReadWholeFile(path + "/WARMSTONE.statistics").find("secret") == std::string::npos);

  for (const Forecast& forecast : advice.forecasts) {
    std::filesystem::remove(path + "/WARMSTONE.statistics");
    const Store cached = OpenOnQuickFlash(path, forecast.flash_bytes, FlashMode::kAuto);
    const double measured = ReadSkewed(cached);
    // What flash hides from the disk is still sampled.
    const Advice again = Unwrap(cached.Advise(sizes));
    CAPTURE(forecast.flash_bytes, forecast.disk_reads_per_get, measured);
    CHECK(measured < without_flash - 4 * kTolerance);
    CHECK(std::abs(forecast.disk_reads_per_get - measured) < kTolerance);
    CHECK(std::abs(again.forecasts[0].disk_reads_per_get - advice.forecasts[0].disk_reads_per_get) <
          kTolerance);
  }
}

TEST_CASE("blocks are predicted in the other modes, and for a database with no flash attached") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  LoadAdvisedRows(path);
  const AdviceOptions size{{12 * kMiB}};
  const double measured = ReadSkewed(OpenOnQuickFlash(path, 12 * kMiB, FlashMode::kBlocks));
  const Advice of_blocks = Unwrap(Unwrap(Store::Open(path, FollowerOptions())).Advise(size));
  CAPTURE(measured, of_blocks.forecasts[0].disk_reads_per_get);
  CHECK(std::abs(of_blocks.forecasts[0].disk_reads_per_get - measured) < kTolerance);

  std::filesystem::remove(path + "/WARMSTONE.statistics");
  {
    const Store victim = OpenOnQuickFlash(path, 8 * kMiB, FlashMode::kVictim);
    const auto reads_after_pass = [&] {
      ReadSkewed(victim, 3000);
      const Statistics counts = victim.GetStatistics();
      CHECK(counts.flash.hits > 100);
      return static_cast<double>(counts.disk.reads + counts.flash.hits);
    };
    const double warming_reads = reads_after_pass();
    const double reads_per_get = (reads_after_pass() - warming_reads) / 3000;
    CHECK(std::abs(Unwrap(victim.Advise()).without_flash.disk_reads_per_get - reads_per_get) <
          kTolerance);
  }

  const FlashTier tier = Unwrap(FlashTier::Open({}));
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(512 * kKiB);
  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  REQUIRE_OK(tier.Attach(options));
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  const auto db =
      Unwrap(OpenRocksDb(OpenAs::kPrimary, options, path, {{"default", options}}, handles));
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> handle(handles.at(0));
  std::string value;
  for (const std::string& key : SkewedKeys(kAdvisedGets)) REQUIRE(db->Get({}, key, &value).ok());
  const Advice attached = Unwrap(tier.Advise(size));
  CHECK(attached.gets == 0);
  CHECK(attached.data_bytes == of_blocks.data_bytes);
  // More of its Gets pass DRAM, which has no rows, so its share of misses is not the store's.
  const double reads_per_get = static_cast<double>(tier.GetStatistics().disk.reads) / kAdvisedGets;
  CHECK(std::abs(attached.forecasts[0].miss_ratio * reads_per_get - measured) < kTolerance);
}

TEST_CASE("scans are told from Gets, and nothing is sampled when that is turned off") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  Options options = AdvisedOptions();
  options.dram_cache_bytes = 0;
  options.direct_reads = GENERATE(false, true);
  Store store = Unwrap(Store::Open(path, options));
  for (int row = 0; row < 2000; ++row) {
    REQUIRE_OK(store.Put(AdvisedKey(row), std::string(4000, 'v'), kUnloggedWrite));
  }
  REQUIRE_OK(store.Compact());
  CHECK(Unwrap(store.Advise()).sampled_reads == 0);
  for (int pass = 0; pass < 6; ++pass) CHECK(RowsOf(store.NewCursor()).size() == 2000);
  const Advice advice = Unwrap(store.Advise({{4 * kMiB, 16 * kMiB}}));
  CHECK(advice.forecasts[0].scan_miss_ratio > 0.9);
  CHECK(advice.forecasts[1].scan_miss_ratio == 0);
  CHECK(advice.sampled_reads < 6 * 400);  // Extents, for it has 1,000 blocks.
  for (int row = 0; row < 2000; row += 20) {
    REQUIRE_OK(store.Get(AdvisedKey(row)).status());
    store.NewCursor().Seek(AdvisedKey((row * 7 + 10) % 2000));
  }
  const Advice mixed = Unwrap(store.Advise());
  CHECK(std::abs(mixed.without_flash.disk_reads_per_get - 1) < kTolerance);
  CHECK(mixed.without_flash.cursor_disk_reads >= advice.without_flash.cursor_disk_reads + 100);
  REQUIRE_OK(store.Close());

  options.record_workload = false;
  store = Unwrap(Store::Open(path, options));
  CHECK(RowsOf(store.NewCursor()).size() == 2000);
  CHECK(Unwrap(store.Advise()).sampled_reads == mixed.sampled_reads);
}

}  // namespace
}  // namespace warmstone
