#include <rocksdb/compaction_filter.h>
#include <rocksdb/comparator.h>
#include <rocksdb/utilities/backup_engine.h>

#include <thread>
#include <utility>

#include "test/db/blocks/rig.h"

namespace warmstone {
namespace {

constexpr int kRewrittenRows = 20'000;

// Rows of another size, between the others, move every block boundary at the next compaction.
void AddStrangers(Rig& rig, int rows) {
  for (int row = 0; row < rows; row += 50) rig.db->Put({}, Rig::Key(row) + "+", "stranger");
  REQUIRE_OK(rig.db->Flush({}));
}

TEST_CASE("compaction, flush and backup put nothing cold on flash") {
  Rig rig;
  rig.flash_options.admission = Admission::kAll;
  rig.flash_options.scans = ScanPolicy::kAlways;
  rig.options.use_direct_reads = GENERATE(false, true);
  rig.options.compaction_readahead_size = GENERATE(uint64_t{0}, 2 * kMiB);
  rig.Open();
  rig.Fill(0, kRewrittenRows);
  rig.Fill(0, kRewrittenRows, 0, 3);
  rig.Compact();

  rocksdb::BackupEngine* opened = nullptr;
  REQUIRE_OK(rocksdb::BackupEngine::Open(rocksdb::BackupEngineOptions(rig.scratch / "backup"),
                                         rig.db->GetEnv(), &opened));
  REQUIRE_OK(std::unique_ptr<rocksdb::BackupEngine>(opened)->CreateNewBackup(rig.db.get()));
  CHECK(rig.flash_statistics().admitted == 0);
  CHECK(rig.flash_statistics().misses == 0);
}

TEST_CASE("cached blocks stay warm through a compaction") {
  Rig rig;
  rig.has_listener = GENERATE(true, false);
  rig.options.target_file_size_base = kMiB;
  bool restart = false;
  SECTION("plainly") {}
  SECTION("in a process that has read nothing") { restart = true; }
  SECTION("with direct reads, readahead and subcompactions") {
    rig.options.use_direct_reads = true;
    rig.options.compaction_readahead_size = 2 * kMiB;
    rig.options.max_subcompactions = 3;
  }
  SECTION("with a compressed, partitioned index") {
    rig.options.compression = rocksdb::kZSTD;
    rig.table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    rig.table.metadata_block_size = 512;
    rig.table.no_block_cache = false;
    rig.table.block_cache = rocksdb::NewLRUCache(1);
    rig.table.metadata_cache_options.unpartitioned_pinning = rocksdb::PinningTier::kAll;
    rig.table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kAll;
  }
  SECTION("in reverse order") { rig.options.comparator = rocksdb::ReverseBytewiseComparator(); }
  rig.Open();
  rig.Fill(0, kRewrittenRows);
  rig.Compact();
  const std::vector<int> hot = Rows(7, kRewrittenRows, 200);
  rig.Get(hot);
  if (restart) rig.Open();

  AddStrangers(rig, kRewrittenRows);
  rig.Compact();
  CHECK(rig.flash_statistics().entries <= 2 * hot.size() + 20);
  CHECK(rig.Get(hot) <= hot.size() / 5);
}

TEST_CASE("blocks that come to flash once a compaction has begun stay warm through it") {
  struct AtFirstKey final : rocksdb::CompactionFilter {
    const char* Name() const override { return "AtFirstKey"; }
    bool Filter(int /*level*/, const rocksdb::Slice& /*key*/, const rocksdb::Slice& /*value*/,
                std::string* /*new_value*/, bool* /*changed*/) const override {
      if (action) std::thread(std::exchange(action, {})).join();
      return false;
    }
    mutable std::function<void()> action;
  } at_first_key;
  Rig rig;
  rig.has_listener = GENERATE(true, false);
  rig.options.compaction_filter = &at_first_key;
  rig.Open();
  rig.Fill(0, kRewrittenRows);
  rig.Compact();
  AddStrangers(rig, kRewrittenRows);
  const std::vector<int> hot = Rows(7, kRewrittenRows, 200);
  at_first_key.action = [&] { rig.Get(hot); };
  rig.Compact();
  REQUIRE(!at_first_key.action);
  CHECK(rig.Get(hot) <= hot.size() / 5);
}

TEST_CASE("outputs take their inputs' place on a full flash") {
  Rig rig;
  rig.has_listener = GENERATE(true, false);
  rig.flash_options.devices[0].size_bytes = 4 * kMiB;
  rig.options.target_file_size_base = kMiB;
  rig.Open();
  rig.Fill(0, 2 * kRewrittenRows);
  rig.Compact();
  const std::vector<int> hot = Rows(5'000, 32'000, 5);
  rig.Get(hot);
  REQUIRE(rig.Get(hot) == 0);
  const uint64_t blocks = rig.flash_statistics().entries;
  REQUIRE(rig.flash_statistics().used_bytes > 2 * kMiB);

  AddStrangers(rig, 2 * kRewrittenRows);
  rig.Compact();
  CHECK(rig.Get(hot) <= blocks / 10);
}

TEST_CASE("the keys of Gets say exactly what to warm, even in a flush") {
  Rig rig;
  rig.note_gets = true;
  rig.Open();
  rig.Fill(0, kRewrittenRows);
  const std::vector<int> hot = Rows(7, kRewrittenRows, 200);
  for (int pass = 0; pass < 6; ++pass) rig.Get(hot);

  rig.Fill(0, kRewrittenRows, 1);
  CHECK(rig.flash_statistics().entries <= 2 * hot.size());
  CHECK(rig.Get(hot, 1) == 0);
  AddStrangers(rig, kRewrittenRows);
  rig.Compact();
  CHECK(rig.Get(hot, 1) == 0);
}

TEST_CASE("a cached scan stays warm through a compaction") {
  Rig rig;
  rig.has_listener = GENERATE(true, false);
  rig.Open();
  rig.Fill(0, kRewrittenRows);
  for (int pass = 0; pass < 2; ++pass) rig.Scan(5000, 15'000);
  const uint64_t entries = rig.flash_statistics().entries;
  rig.Fill(0, kRewrittenRows, 0, 50);
  rig.Compact();
  CHECK(rig.flash_statistics().entries <= entries + 5);
  const uint64_t bytes_before = rig.tier->meter().ReadDisk().bytes_read;
  rig.Scan(5000, 15'000);
  CHECK(rig.tier->meter().ReadDisk().bytes_read - bytes_before < 200 * kKiB);
}

TEST_CASE("where RocksDB misreports block boundaries, answers stay right") {
  Rig rig;
  rig.options.compression = rocksdb::kZSTD;
  SECTION("with a dictionary") { rig.options.compression_opts.max_dict_bytes = 4096; }
  SECTION("with parallel compression") { rig.options.compression_opts.parallel_threads = 2; }
  rig.note_gets = true;
  rig.Open();
  rig.Fill(0, kRewrittenRows / 4);
  const std::vector<int> rows = Rows(0, kRewrittenRows / 4, 10);
  rig.Get(rows);
  rig.Get(rows);
  AddStrangers(rig, kRewrittenRows / 4);
  rig.Compact();
  rig.Get(rows);
  CHECK(rig.Get(rows) == 0);
}

}  // namespace
}  // namespace warmstone
