#include <rocksdb/convenience.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/options_util.h>

#include <array>
#include <chrono>
#include <fstream>
#include <thread>
#include <utility>
#include <vector>

#include "db/store/core/memory_plan.h"
#include "test/db/operations/rig.h"
#include "test/support/failing_disk.h"

namespace warmstone {
namespace {

struct MemoryRig : OperationsRig {
  static constexpr int kSmallRows = 60'000;

  MemoryRig() {
    options = {.flash = {.devices = {{scratch / "flash", 32 * kMiB}}}, .memory_bytes = 14 * kMiB};
    options.compression = Compression::kNone;
  }

  // Long keys in small blocks make an index as large as the rows, and ten times its share.
  static std::string LongKey(int row) { return std::string(100, 'k') + Key(row); }
  void LoadLargeIndex() {
    options.block_bytes = 128;
    options.rocksdb_options = "block_based_table_factory={index_shortening=kNoShortening}";
    Reopen();
    for (int row = 0; row < kSmallRows; ++row) {
      if (!table.Put(LongKey(row), Key(row)).ok()) FAIL("row " << row << " was not written");
    }
    REQUIRE_OK(store->Compact());
  }
  void ReadEvery(int step, int first = 0) const {
    for (int row = first; row < kSmallRows; row += step) {
      if (table.Get(LongKey(row)).value_or("") != Key(row)) FAIL("wrong row " << row);
    }
  }

  DramStatistics dram() const { return store->GetStatistics().dram; }
  MemoryPlan plan() const { return Unwrap(PlanMemory(options)); }
};

TEST_CASE("the budgets that are derived from a memory limit fit into it") {
  const uint64_t limit_bytes = GENERATE(32 * kMiB, kGiB, 64 * kGiB);
  Options options{.flash = {.devices = {{"flash", 8 * limit_bytes}}}, .memory_bytes = limit_bytes};
  if (GENERATE(false, true)) options.dram_cache_bytes = limit_bytes / 5;
  if (GENERATE(false, true)) options.write_buffer_bytes = limit_bytes / 33;
  const MemoryPlan plan = Unwrap(PlanMemory(options));
  const uint64_t sum_bytes = plan.cache_bytes + plan.all_write_buffer_bytes + plan.index_bytes +
                             plan.flash_index_bytes + plan.dictionary_bytes;
  CHECK(sum_bytes < limit_bytes);
  CHECK(sum_bytes > limit_bytes / 3);  // Buffers take much of a small one.
  CHECK(2 * plan.write_buffer_bytes <= plan.all_write_buffer_bytes);
  if (options.dram_cache_bytes != Options().dram_cache_bytes)
    CHECK(plan.cache_bytes == limit_bytes / 5);
}

TEST_CASE_METHOD(MemoryRig, "budgets that exceed the memory limit are refused by name") {
  std::string culprit;
  SECTION("cache") {
    options.dram_cache_bytes = 63 * kMiB;
    culprit = "63 MiB for the DRAM cache";
  }
  SECTION("write buffer") {
    options.write_buffer_bytes = 8 * kMiB;
    culprit = "16 MiB for two write buffers";
  }
  SECTION("flash index") {
    options.flash.index_memory_bytes = 20 * kMiB;
    culprit = "20 MiB for the flash index";
  }
  const Result<Store> refused = Store::Open(path, options);
  CHECK(CodeOf(refused) == StatusCode::kInvalidArgument);
  CHECK_CONTAINS(MessageOf(refused), culprit);
  CHECK(!std::filesystem::exists(path));
}

TEST_CASE_METHOD(MemoryRig, "the write buffers of many tables keep to one limit") {
  Reopen();
  std::vector<Table> tables(30);
  for (size_t i = 0; i < tables.size(); ++i)
    tables[i] = Unwrap(store->CreateTable(Key(static_cast<int>(i))));
  uint64_t most_bytes = 0;
  for (int row = 0; row < 200; ++row) {
    for (const Table& one : tables) Fill(one, row, row + 1);
    most_bytes = std::max(most_bytes, dram().write_buffer_bytes);
  }
  CHECK(most_bytes < plan().all_write_buffer_bytes * 5 / 4);
  for (const Table& one : tables) CHECK(RowsOf(one.NewCursor()).size() == 200);
}

TEST_CASE_METHOD(MemoryRig, "small files are merged once they are more than stay open") {
  environment.file_system = std::make_shared<FailingDisk>(DiskFault::kFull);  // It does not sync.
  Reopen();
  const int rows = plan().open_files + 20;
  for (int row = 0; row < rows; ++row) {
    Fill(table, row, row + 1);
    REQUIRE_OK(store->Flush());
  }
  // A failure shows as the test's timeout.
  while (std::cmp_greater(store->GetStatistics().database.table_files, plan().open_files)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  CostOfGets(0, rows);
}

TEST_CASE_METHOD(MemoryRig, "idle cursors let go of write buffers, and keep their moments") {
  constexpr int kRows = 500;
  Reopen();
  std::vector<Cursor> cursors;
  uint64_t most_bytes = 0;
  for (int version = 0; version < 15; ++version) {
    Fill(table, 0, kRows, 1, version);
    cursors.push_back(table.NewCursor());
    cursors.back().Seek(Key(100));
    most_bytes = std::max(most_bytes, dram().write_buffer_bytes);
  }
  CHECK(most_bytes < plan().all_write_buffer_bytes * 5 / 4);
  REQUIRE_OK(table.DeleteRange(Key(0), Key(kRows)));
  REQUIRE_OK(store->Compact());
  for (int version = 0; Cursor & cursor : cursors) {
    // Each kind of call is the first for some.
    int row = std::array{100, 101, 99, 0}[version % 4];
    if (row == 101) cursor.Next();
    if (row == 99) cursor.Prev();
    if (row == 0) cursor.SeekToFirst();
    while (cursor.valid() && cursor.key() == Key(row) && cursor.value() == Value(row, version)) {
      cursor.Next();
      ++row;
    }
    CHECK_OK(cursor.status());
    CHECK(row == kRows);
    ++version;
  }
}

TEST_CASE_METHOD(MemoryRig, "indexes that do not fit are paged from flash") {
  LoadLargeIndex();
  ReadEvery(10);
  CHECK(dram().table_reader_bytes < plan().index_bytes);
  CHECK(dram().block_bytes + dram().row_bytes <= plan().cache_bytes);
  Reopen();
  ReadEvery(1000);  // It opens the files.
  const uint64_t reads = disk_reads();
  ReadEvery(50, 5);
  CHECK(disk_reads() - reads <= kSmallRows / 50 * 105 / 100);
}

TEST_CASE_METHOD(MemoryRig, "files with whole indexes open under a lower limit") {
  const uint64_t limit_bytes = std::exchange(options.memory_bytes, 0);
  LoadLargeIndex();
  const uint64_t held_bytes = dram().table_reader_bytes;
  options.memory_bytes = limit_bytes;
  REQUIRE(held_bytes > 2 * plan().index_bytes);
  options.read_only = GENERATE(false, true);
  Reopen();
  ReadEvery(3000);
  CHECK(dram().table_reader_bytes < plan().index_bytes);
}

TEST_CASE_METHOD(MemoryRig, "a damaged partition of an index fails a cursor that fills no cache") {
  options.flash = {};
  LoadLargeIndex();
  REQUIRE_OK(table.Put(LongKey(-1), ""));
  REQUIRE_OK(table.Put(LongKey(kSmallRows), ""));
  store.reset();
  const auto [name, bytes] = *FilesOf(path, ".sst").begin();
  std::fstream file(path + "/" + name, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(bytes.size() / 10 * 9)) << "damage" << std::flush;
  Reopen();
  Cursor cursor = table.NewCursor({.fill_dram_cache = false});
  for (cursor.SeekToFirst(); cursor.valid();) cursor.Next();
  CHECK(cursor.status().code() == StatusCode::kCorruption);
}

TEST_CASE_METHOD(MemoryRig, "the OPTIONS file shows the table options that were given") {
  options.block_bytes = 12'345;
  Reopen();
  rocksdb::DBOptions database;
  std::vector<rocksdb::ColumnFamilyDescriptor> tables;
  REQUIRE(rocksdb::LoadLatestOptions({}, path, &database, &tables).ok());
  const auto* const stored =
      tables.at(0).options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  CHECK(stored->block_size == 12'345);
  CHECK(stored->filter_policy != nullptr);
}

}  // namespace
}  // namespace warmstone
