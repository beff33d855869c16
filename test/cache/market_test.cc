// How the default admission follows the shape of the work.
#include "cache/policy/market.h"

#include <cmath>
#include <random>

#include "test/cache/cache_rig.h"
#include "test/support/catch.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint32_t kRowsOfTestBlock = 32;
constexpr size_t kBytesOfTestRow = 200;
constexpr size_t kBytesOfTestBlock = kRowsOfTestBlock * kBytesOfTestRow;

// Reads a table through a flash of 4 MiB, which holds about 600 of its blocks or 17,000 rows.
struct TableOnFlash {
  struct Cost {
    double disk_reads = 0;  // These two are for each request.
    double written_bytes = 0;
  };

  TableOnFlash() {
    rig.options.admission = Admission::kAuto;
    rig.Open();
  }

  // As a Store does: the row, then its block, and the row is offered only if that stays off flash.
  void Get(uint64_t row) {
    if (rig.Lookup(EntryKind::kRow, row)) return;
    if (ReadBlock(row / kRowsOfTestBlock, RowOfBlock{Mix64(row), kRowsOfTestBlock})) return;
    rig.Offer(EntryKind::kRow, row, std::string(kBytesOfTestRow, 'r'));
  }

  // Returns whether flash has the block afterwards.
  bool ReadBlock(uint64_t block, std::optional<RowOfBlock> row = std::nullopt) {
    std::string key;
    std::string value;
    if (rig->Lookup(rig.KeyOf(EntryKind::kBlock, block, key), value, row)) return true;
    ++disk_reads;
    return rig.Offer(EntryKind::kBlock, block, std::string(kBytesOfTestBlock, 'b'), {.row = row});
  }

  template <typename Request>
  Cost Run(int count, const Request& request) {
    const uint64_t written_before = rig.statistics().bytes_written;
    disk_reads = 0;
    for (int i = 0; i < count; ++i) {
      request(i);
      if (i % 16 == 0) rig->RunBackgroundWork();
    }
    return {disk_reads / count,
            static_cast<double>(rig.statistics().bytes_written - written_before) / count};
  }

  // About Zipf's law, with the hot ones scattered.
  uint64_t Skewed(uint64_t count) {
    const double rank = std::pow(count, std::uniform_real_distribution<>()(random));
    return Mix64(static_cast<uint64_t>(rank)) % count;
  }
  uint64_t blocks() const { return rig.statistics().entries - rig.statistics().rows; }

  CacheRig rig;
  std::mt19937_64 random{TestSeed()};
  double disk_reads = 0;
};

TEST_CASE_METHOD(TableOnFlash, "Scattered rows take the flash from the blocks that filled it") {
  const auto get = [this](int /*i*/) { Get(Skewed(200'000)); };
  Run(1500, get);
  CHECK(blocks() > 400);
  Run(150'000, get);
  CHECK(blocks() < 120);
  CHECK(rig.statistics().rows > 13'000);
}

TEST_CASE_METHOD(TableOnFlash,
                 "Flash that deleted files have emptied takes blocks as new flash does") {
  const auto get = [this](int /*i*/) { Get(random() % 2'000'000); };
  Run(1000, get);
  CHECK(blocks() > 500);
  rig->EraseGroup(0);
  REQUIRE(blocks() == 0);
  Run(1000, get);
  CHECK(blocks() > 350);
  CHECK(Run(5000, get).written_bytes < kBytesOfTestBlock / 10.0);
}

TEST_CASE("Rows that are read in threes are worth a third as much") {
  const auto worth = [](double neighbour_rows) {
    Market market;
    market.Update({.misses = 256,
                   .new_rows = {.count = 1000, .reads = 210},
                   .leading_rows = 300,
                   .neighbour_rows = neighbour_rows,
                   .shared_bytes = kMiB,
                   .block_bytes = kKiB});
    return market.terms().reads_of_new_row;
  };
  CHECK(std::abs(worth(0) / worth(600) - 3) < 0.1F);
}

TEST_CASE("Blocks suit unless new rows are read far more for their bytes") {
  const auto suit = [](double reads_of_rows, double reads_of_blocks) {
    Market market;
    market.Update({.misses = 256,
                   .new_rows = {.count = 1000, .reads = reads_of_rows},
                   .new_blocks = {.count = 1000, .reads = reads_of_blocks},
                   .shared_bytes = kMiB,
                   .row_bytes = 100,
                   .block_bytes = 2000});
    return market.terms().blocks_suit;
  };
  CHECK(suit(10, 200));
  CHECK_FALSE(suit(20, 200));
  CHECK_FALSE(suit(0, 2));  // That is too few to tell.
}

TEST_CASE_METHOD(TableOnFlash, "Rows that are all read alike leave the flash to their blocks") {
  Run(80'000, [this](int /*i*/) { Get(random() % (uint64_t{1000} * kRowsOfTestBlock)); });
  CAPTURE(blocks());
  CHECK(rig.statistics().rows < 2500);
}

TEST_CASE_METHOD(TableOnFlash,
                 "Room costs nothing until flash is full, and then the hits it serves") {
  constexpr uint64_t kTableBlocks = 1500;
  const auto read = [this](int /*i*/) { ReadBlock(random() % kTableBlocks); };
  Run(400, read);
  CHECK(rig->rent() == 0);
  Run(10'000, read);
  const double before = rig->rent();
  Run(10 * kTableBlocks, read);
  const double hits_of_block = (rig->rent() - before) * kBytesOfTestBlock;
  CHECK(hits_of_block > 5);
  CHECK(hits_of_block < 20);
}

TEST_CASE_METHOD(TableOnFlash, "Blocks keep the flash where all of their rows are read") {
  const auto get = [this](int /*i*/) {
    Get(Skewed(5000) * kRowsOfTestBlock + random() % kRowsOfTestBlock);
  };
  Run(60'000, get);
  const Cost steady = Run(90'000, get);  // Writes come in bursts.
  CHECK(blocks() > 400);
  CHECK(steady.written_bytes < steady.disk_reads * kBytesOfTestBlock / 10);
}

TEST_CASE_METHOD(TableOnFlash, "Reads that are even all over the table write next to nothing") {
  const uint64_t table_blocks = GENERATE(1000, 20'000);
  const auto read = [&](int /*i*/) { ReadBlock(random() % table_blocks); };
  Run(20'000, read);
  const Cost steady = Run(20'000, read);
  CHECK(steady.written_bytes < steady.disk_reads * kBytesOfTestBlock / 8);
}

TEST_CASE_METHOD(TableOnFlash, "A range that moves on is cached at about its first read") {
  constexpr int kBlocksOfRange = 200;
  constexpr int kGetsOfRange = 30 * kBlocksOfRange;
  constexpr uint64_t kRowsOfRange = uint64_t{kBlocksOfRange} * kRowsOfTestBlock;
  uint64_t gets = 0;
  const auto get = [&](int /*i*/) {
    Get(gets++ / kGetsOfRange * kRowsOfRange + random() % kRowsOfRange);
  };
  Run(8 * kGetsOfRange, get);
  const Cost steady = Run(6 * kGetsOfRange, get);
  CHECK(steady.disk_reads * kGetsOfRange < 3 * kBlocksOfRange);
  CHECK(steady.written_bytes * kGetsOfRange < 2.5 * kBlocksOfRange * kBytesOfTestBlock);
}

TEST_CASE_METHOD(TableOnFlash, "Short processes replace what none of them reads") {
  rig.Fill({10'000, 11'000, kBytesOfTestBlock});
  Cost cost;
  for (int process = 0; process < 8; ++process) {
    rig.Open();
    cost = Run(500, [this](int block) { ReadBlock(block); });
  }
  CHECK(cost.disk_reads < 0.75);
}

TEST_CASE_METHOD(TableOnFlash, "Blocks cool, and must earn their place, when the index binds") {
  rig.options.devices[0].size_bytes = 32 * kMiB;
  rig.options.index_memory_bytes = 256 * kKiB;
  rig.Open();
  rig.ReadThrough({0, 20'000, 1200});
  const uint64_t admitted = rig.statistics().admitted;
  REQUIRE(rig.statistics().used_bytes < 16 * kMiB);
  rig.ReadThrough({20'000, 30'000, 1200});
  CHECK(rig.statistics().admitted - admitted < 2000);
}

TEST_CASE_METHOD(TableOnFlash, "One hot row earns its block nothing, and many rows do") {
  std::string key;
  for (int i = 0; i < 100; ++i) {
    Get(0);
    Get(kRowsOfTestBlock + i % kRowsOfTestBlock);
  }
  CHECK(rig->Heat(rig.KeyOf(EntryKind::kBlock, 0, key)) == 2);
  CHECK(rig->Heat(rig.KeyOf(EntryKind::kBlock, 1, key)) == kMaxHeat);
}

}  // namespace
}  // namespace warmstone
