#include <numeric>
#include <thread>

#include "db/metrics/read_context.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "test/db/blocks/rig.h"

namespace warmstone {
namespace {

constexpr int kRows = 4000;
constexpr int kApart = 100;  // Rows this far apart lie in blocks that do not touch.

TEST_CASE("blocks take as little flash from an uncompressed table as from a compressed one") {
  const auto flash_bytes = [](rocksdb::CompressionType compression) {
    Rig rig;
    rig.options.compression = compression;
    rig.Open();
    rig.Fill(0, kRows);
    const std::vector<int> rows = Rows(0, kRows, kApart);
    CHECK(rig.Get(rows) == rows.size());
    CHECK(rig.Get(rows) == 0);
    return rig.flash_statistics().used_bytes;
  };
  CHECK(flash_bytes(rocksdb::kNoCompression) < flash_bytes(rocksdb::kZSTD) * 11 / 10);
}

TEST_CASE("a block is read from disk once, in every table format") {
  Rig rig;
  rig.table.checksum = GENERATE(rocksdb::kNoChecksum, rocksdb::kCRC32c, rocksdb::kxxHash,
                                rocksdb::kxxHash64, rocksdb::kXXH3);
  const uint32_t newest = rocksdb::BlockBasedTableOptions().format_version;
  rig.table.format_version = GENERATE_COPY(2U, newest);
  rig.options.use_direct_reads = rig.table.checksum == rocksdb::kXXH3;
  rig.Open();
  rig.Fill(0, kRows);
  const std::vector<int> rows = Rows(0, kRows, kApart);

  const ReadContext before = ThisThreadReads();
  CHECK(rig.Get(rows) == rows.size());
  CHECK(rig.Get(rows) == 0);
  CHECK(ThisThreadReads().disk_reads - before.disk_reads == rows.size());
  CHECK(ThisThreadReads().flash_block_hits - before.flash_block_hits == rows.size());

  rig.Open();
  CHECK(rig.disk_reads() == 1);  // The tail, which here holds the index and the filter too.
  CHECK(rig.Get(rows) == 0);
}

TEST_CASE("Gets in key order are not taken for a scan") {
  Rig rig;
  rig.Open();
  rig.Fill(0, kRows);
  std::vector<int> rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  const uint64_t reads = rig.Get(rows);
  CHECK(reads > 200);
  CHECK(reads <= rig.flash_statistics().entries);
  CHECK(rig.Get(Rows(0, kRows, 20)) == 0);
}

TEST_CASE("MultiGet shares its blocks with Get, merged or not") {
  Rig rig;
  rig.options.compression = GENERATE(rocksdb::kNoCompression, rocksdb::kZSTD);
  rig.options.use_direct_reads = GENERATE(false, true);
  rig.Open();
  rig.Fill(0, kRows);

  const std::vector<int> scattered = Rows(0, 2000, kApart);
  const uint64_t own_reads = ThisThreadReads().disk_reads;
  CHECK(rig.MultiGet(scattered) == scattered.size());
  CHECK(ThisThreadReads().disk_reads - own_reads == scattered.size());
  CHECK(rig.MultiGet(scattered) == 0);
  CHECK(rig.Get(scattered) == 0);

  const std::vector<int> adjacent = Rows(3000, 3300, 10);
  CHECK(rig.Get({3000, 3150}) == 2);
  CHECK(rig.MultiGet(adjacent) > 0);
  CHECK(rig.Get(adjacent) == 0);
  CHECK(rig.MultiGet(adjacent) == 0);
}

TEST_CASE("index and filter blocks go to flash only when they are read on demand") {
  Rig rig;
  rig.table.no_block_cache = false;
  rig.table.block_cache = rocksdb::NewLRUCache(1);
  rig.table.block_size = 256;  // For an index that reaches past the tail.
  rig.table.cache_index_and_filter_blocks = GENERATE(false, true);
  if (GENERATE(false, true)) {
    rig.table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    rig.table.partition_filters = true;
  }
  rig.Open();
  rig.Fill(0, 40'000);
  rig.Open();
  CHECK(rig.flash_statistics().entries == 0);

  const std::vector<int> rows = Rows(0, 40'000, 1000);
  rig.Get(rows);
  rig.Get(rows);
  CHECK(rig.Get(rows) == 0);
  const bool paged = rig.table.cache_index_and_filter_blocks || rig.table.partition_filters;
  CHECK((rig.flash_statistics().entries > rows.size()) == paged);
}

TEST_CASE("tables that keep being reopened are served from flash but for their tails") {
  Rig rig;
  rig.options.max_open_files = 20;
  rig.options.table_cache_numshardbits = 0;
  rig.table.block_size = 256;  // For an index that reaches past the tail.
  rig.Open();
  for (int file = 0; file < 12; ++file) rig.Fill(file * 4000, file * 4000 + 4000);
  const std::vector<int> rows = Rows(0, 48'000, 4000);
  CHECK(rig.Get(rows) > 2 * rows.size());
  rig.Get(rows);
  rig.Get(rows);
  const uint64_t bytes_before = rig.tier->meter().ReadDisk().bytes_read;
  const uint64_t reads = rig.Get(rows);
  CHECK(reads > 0);
  CHECK(rig.tier->meter().ReadDisk().bytes_read - bytes_before == reads * 32 * kKiB);
}

TEST_CASE("a value larger than any entry is read correctly") {
  Rig rig;
  rig.Open();
  const std::string value = std::string(rig.flash->max_entry_bytes() + 4097, 'x') + "end";
  REQUIRE_OK(rig.db->Put({}, "large", value));
  rig.Fill(0, 100);
  for (int pass = 0; pass < 4; ++pass) {
    std::string found;
    REQUIRE_OK(rig.db->Get({}, "large", &found));
    CHECK((found == value));
    rig.Get(Rows(0, 100));
  }
}

TEST_CASE("mapped tables pass through") {
  Rig rig;
  rig.options.allow_mmap_reads = true;
  rig.Open();
  rig.Fill(0, kRows);
  const std::vector<int> rows = Rows(0, kRows, kApart);
  rig.Get(rows);
  CHECK(rig.Get(rows) == rows.size());
}

TEST_CASE("without a tier of blocks, disk I/O is still counted") {
  Rig rig;
  rig.flash_options.mode = FlashMode::kVictim;
  rig.Open();
  rig.Fill(0, kRows);
  const std::vector<int> rows = Rows(0, kRows, kApart);
  CHECK(rig.Get(rows) == rows.size());
  CHECK(rig.Get(rows) == rows.size());
  CHECK(rig.flash_statistics().entries == 0);
  const DiskStatistics disk = rig.tier->meter().ReadDisk();
  CHECK(disk.writes > 0);
  CHECK(disk.bytes_written > uint64_t{kRows} * 200);
  CHECK(disk.bytes_read > 2 * rows.size() * 3500);
}

TEST_CASE("the file system works alone") {
  Rig rig;
  rig.flash = Unwrap(FlashCache::Open(rig.flash_options, rig.environment));
  const auto env =
      rocksdb::NewCompositeEnv(NewCacheFileSystem(rig.NewTier(), rocksdb::FileSystem::Default()));
  rig.options.env = env.get();
  rig.OpenOn(nullptr);
  rig.Fill(0, kRows);
  const std::vector<int> rows = Rows(0, kRows, kApart);
  CHECK(rig.Get(rows) == rows.size());
  CHECK(rig.Get(rows) == 0);
  rig.Compact();
  CHECK(rig.flash_statistics().entries == 0);
  rig.Close();
}

TEST_CASE("each column family has its policy, which can change while it is open") {
  Rig rig;
  rig.families = {"default", "kept", "none"};
  rig.flash_options.admission = Admission::kSecondHit;
  rig.Open();
  rig.tier->SetPolicy("kept", CachePolicy::kKeep);
  rig.tier->SetPolicy("none", CachePolicy::kNone);
  const std::vector<int> rows = Rows(0, kRows, kApart);
  const auto passes_from_disk = [&](size_t family) {
    rig.family = family;
    return (rig.Get(rows) + rig.Get(rows) + rig.Get(rows)) / rows.size();
  };
  for (rig.family = 0; rig.family < 3; ++rig.family) rig.Fill(0, kRows);
  CHECK(passes_from_disk(0) == 2);
  CHECK(passes_from_disk(1) == 1);
  CHECK(passes_from_disk(2) == 3);
  CHECK(rig.flash_statistics().entries == 2 * rows.size());

  rig.tier->SetPolicy("kept", CachePolicy::kNone);
  CHECK(rig.flash_statistics().entries == rows.size());
  rig.tier->SetPolicy("none", CachePolicy::kKeep);
  CHECK(passes_from_disk(1) == 3);
  CHECK(passes_from_disk(2) == 1);
}

TEST_CASE("a block that only DRAM serves still reaches flash") {
  Rig rig;
  rig.flash_options.mode = GENERATE(FlashMode::kBlocks, FlashMode::kAuto);
  rig.flash_options.admission = Admission::kSecondHit;
  rig.table.no_block_cache = false;
  rig.note_gets = true;
  rig.Open();
  rig.Fill(0, kRows);
  rig.Get({1000});
  rig.Get(std::vector<int>(20, 2000));
  for (int wait = 0; wait < 6000 && rig.flash_statistics().entries == 0; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  rig.Open();
  CHECK(rig.Get({2000}) == 0);
  CHECK(rig.Get({1000}) == 1);
}

TEST_CASE("readers see right answers while flushes and compactions replace the files") {
  Rig rig;
  rig.flash_options.devices[0].size_bytes = 4 * kMiB;
  rig.environment = {};
  rig.options.max_subcompactions = 2;
  rig.options.target_file_size_base = 256 * kKiB;
  rig.Open();
  rig.Fill(0, kRows);
  std::atomic<bool> done = false;
  std::atomic<int> wrong = 0;
  const auto read = [&](int row) {
    for (std::string value; !done; row = (row + 997) % kRows) {
      if (!rig.db->Get({}, Rig::Key(row), &value).ok() || value != Rig::Value(row, 0)) ++wrong;
      rig.tier->NoteGet(0, Rig::Key(row));
      if (row % 64 != 0) continue;
      const std::unique_ptr<rocksdb::Iterator> cursor(rig.db->NewIterator({}));
      int next = row;
      for (cursor->Seek(Rig::Key(row)); cursor->Valid(); cursor->Next()) {
        if (cursor->value() != Rig::Value(next++, 0)) ++wrong;
      }
      if (next != kRows) ++wrong;
    }
  };
  std::thread first(read, 0);
  std::thread second(read, 1);
  for (int round = 0; round < 10; ++round) {
    rig.Fill(round, kRows, 0, 7);
    rig.Compact();
  }
  done = true;
  first.join();
  second.join();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace warmstone
