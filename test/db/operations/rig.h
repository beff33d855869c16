// A store of numbered rows with flash and no DRAM, so that every read shows in the statistics.
#pragma once

#include <optional>
#include <string>

#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"

namespace warmstone {

struct OperationsRig {
  static constexpr int kRowBytes = 1000;

  OperationsRig() {
    options.flash.admission = Admission::kAuto;
    options.block_bytes = 4 * kKiB;
    options.compression = Compression::kNone;
    options.rocksdb_options = "target_file_size_base=1M;disable_auto_compactions=true";
  }

  static std::string Key(int row) { return "row" + std::to_string(1'000'000 + row); }
  static std::string Value(int row, int version = 0) {
    std::string value = std::to_string(row) + "." + std::to_string(version);
    value.resize(kRowBytes, static_cast<char>('a' + row % 26));
    return value;
  }

  void Reopen() {
    store.reset();
    store = Unwrap(OpenStore(path, options, environment));
    table = store->default_table();
  }

  static void Fill(const Table& into, int begin, int end, int step = 1, int version = 0) {
    for (int row = begin; row < end; row += step) {
      if (!into.Put(Key(row), Value(row, version)).ok()) FAIL("row " << row << " was not written");
    }
  }

  // Opens the store, with so many rows in files of 1 MiB.
  void Load(int rows) {
    Reopen();
    Fill(table, 0, rows);
    REQUIRE_OK(store->Compact());
  }

  FlashStatistics flash() const { return store->GetStatistics().flash; }
  uint64_t disk_reads() const { return store->GetStatistics().disk.reads; }

  // These check every value, and return the disk reads that they cost.
  uint64_t CostOfGets(int begin, int end, int version = 0) const {
    const uint64_t before = disk_reads();
    for (int i = 0; i < end - begin; ++i) {
      const int row = begin + static_cast<int>(int64_t{i} * 7919 % (end - begin));
      if (table.Get(Key(row)).value_or("") != Value(row, version)) FAIL("wrong row " << row);
    }
    return disk_reads() - before;
  }
  uint64_t CostOfScans(int begin, int end) const {
    const uint64_t before = disk_reads();
    Cursor cursor = table.NewCursor({.lower_bound = Key(begin), .upper_bound = Key(end)});
    int row = begin;
    for (cursor.SeekToFirst(); cursor.valid() && cursor.value() == Value(row); cursor.Next()) ++row;
    CHECK(row == end);
    for (cursor.SeekToLast(); cursor.valid() && cursor.key() == Key(row - 1); cursor.Prev()) --row;
    CHECK(row == begin);
    return disk_reads() - before;
  }

  ScratchDirectory scratch;
  const std::string path = scratch / "db";
  Options options = WithFlash(scratch / "flash");
  StoreEnvironment environment;
  std::optional<Store> store;
  Table table;
};

}  // namespace warmstone
