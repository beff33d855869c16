#include "test/db/blocks/rig.h"
#include "util/coding.h"

namespace warmstone {
namespace {

constexpr int kScannedRows = 10'000;  // 2 MiB, in 550 blocks.
constexpr uint64_t kBlocksInShortRead = 20;

TEST_CASE("a scan reads ahead, and comes from flash once it has repeated") {
  Rig rig;
  rig.options.use_direct_reads = GENERATE(false, true);
  rig.table.no_block_cache = GENERATE(false, true);
  rig.table.block_cache = rig.table.no_block_cache ? nullptr : rocksdb::NewLRUCache(64 * kKiB);
  rocksdb::ReadOptions read;
  SECTION("with automatic readahead") {}
  SECTION("with readahead of a set size") { read.readahead_size = 512 * kKiB; }
  SECTION("with asynchronous reads") { read.async_io = true; }
  rig.Open();
  rig.Fill(0, kScannedRows);

  const uint64_t bytes_before = rig.tier->meter().ReadDisk().bytes_read;
  CHECK(rig.Scan(0, kScannedRows, read) < 40);
  CHECK(rig.tier->meter().ReadDisk().bytes_read - bytes_before < uint64_t{kScannedRows} * 250);
  CHECK(rig.flash_statistics().entries <= kBlocksInShortRead);
  rig.Scan(0, kScannedRows, read);
  const uint64_t hits_before = rig.flash_statistics().hits;
  CHECK(rig.Scan(0, kScannedRows, read) <= (read.async_io ? 4 : 0));
  CHECK(rig.flash_statistics().hits - hits_before < 120);
}

TEST_CASE("a scan whose first read takes the whole file is cached too") {
  constexpr int kFewRows = 1000;
  Rig rig;
  rig.options.use_direct_reads = GENERATE(false, true);
  rocksdb::ReadOptions read;
  read.readahead_size = 4 * kMiB;
  rig.Open();
  rig.Fill(0, kFewRows);
  for (int pass = 0; pass < 2; ++pass) CHECK(rig.Scan(0, kFewRows, read) > 0);
  CHECK(rig.Scan(0, kFewRows, read) == 0);
}

TEST_CASE("a scan of two thirds of a small flash fits") {
  constexpr int kManyRows = 13'000;
  Rig rig;
  rig.flash_options.devices[0].size_bytes = 4 * kMiB;
  rig.Open();
  rig.Fill(0, kManyRows);
  for (int pass = 0; pass < 3; ++pass) rig.Scan(0, kManyRows);
  CHECK(rig.Scan(0, kManyRows) == 0);
  CHECK(rig.flash_statistics().evicted == 0);
}

TEST_CASE("the end of a scan is not admitted if it alone has repeated") {
  Rig rig;
  rig.Open();
  rig.Fill(0, kScannedRows);
  rig.Scan(kScannedRows / 2, kScannedRows);
  rig.Scan(0, kScannedRows);
  CHECK(rig.flash_statistics().entries <= 2 * kBlocksInShortRead);
  rig.Scan(0, kScannedRows);
  CHECK(rig.Scan(0, kScannedRows) == 0);
}

TEST_CASE("Gets find what a scan has cached") {
  Rig rig;
  rig.flash_options.scans = ScanPolicy::kAlways;
  rig.Open();
  rig.Fill(0, kScannedRows);
  rig.Scan(0, kScannedRows);
  CHECK(rig.Get(Rows(0, kScannedRows, 200)) == 0);
  CHECK(rig.MultiGet(Rows(100, kScannedRows, 200)) == 0);
}

TEST_CASE("a backward scan is a scan too") {
  Rig rig;
  rig.Open();
  rig.Fill(0, kScannedRows);
  CHECK(rig.ScanBackward(0, kScannedRows) < 100);
  CHECK(rig.flash_statistics().entries <= kBlocksInShortRead);
  rig.ScanBackward(0, kScannedRows);
  CHECK(rig.ScanBackward(0, kScannedRows) == 0);
}

TEST_CASE("the sampler tells scans from Gets, with flash or without") {
  Rig rig;
  rig.options.use_direct_reads = GENERATE(false, true);
  rig.table.block_size = GENERATE(1, 4) * kKiB;
  if (GENERATE(false, true))
    rig.flash = Unwrap(FlashCache::Open(rig.flash_options, rig.environment));
  rig.OpenOn(&rig.NewTier(/*samples=*/true));
  const std::shared_ptr<Sampler> sampler = rig.tier->sampler();
  rig.Fill(0, kScannedRows);
  const auto extents = [&] {
    return std::ranges::count(sampler->Copy().reads, ReadKind::kScanExtent, &SampledRead::kind);
  };
  rig.Get(Rows(0, kScannedRows, 20));
  CHECK(extents() == 0);
  GENERATE(false, true) ? rig.Scan(0, kScannedRows) : rig.ScanBackward(0, kScannedRows);
  CHECK(extents() >= 65);  // Of 77.
  CHECK(extents() <= 85);
}

TEST_CASE("scans that do not fit displace nothing, however often they come") {
  Rig rig;
  rig.flash_options.devices[0].size_bytes = 4 * kMiB;
  rig.flash_options.admission = Admission::kAll;
  rig.options.target_file_size_base = kMiB;
  rig.Open();
  rig.Fill(0, 4 * kScannedRows);
  rig.Compact();
  REQUIRE(rig.TableFiles().size() > 5);
  const std::vector<int> hot = Rows(0, 4 * kScannedRows, 100);
  rig.Get(hot);
  for (int pass = 0; pass < 3; ++pass) rig.Scan(0, 4 * kScannedRows);
  CHECK(rig.flash_statistics().admitted <=
        hot.size() + kBlocksInShortRead + 3 * rig.TableFiles().size());
  CHECK(rig.Get(hot) == 0);
}

TEST_CASE("the scans setting and the table's policy override the guess") {
  Rig rig;
  CachePolicy policy = CachePolicy::kDefault;
  bool cached = true;
  SECTION("always") { rig.flash_options.scans = ScanPolicy::kAlways; }
  SECTION("a kept table") { policy = CachePolicy::kKeep; }
  SECTION("never, even for a kept table") {
    rig.flash_options.scans = ScanPolicy::kNever;
    policy = CachePolicy::kKeep;
    cached = false;
  }
  SECTION("always, but not for this table") {
    rig.flash_options.scans = ScanPolicy::kAlways;
    policy = CachePolicy::kNone;
    cached = false;
  }
  rig.Open();
  rig.tier->SetPolicy("default", policy);
  rig.Fill(0, kScannedRows);
  CHECK(rig.Scan(0, kScannedRows) < 60);
  for (int pass = 0; pass < 3; ++pass) CHECK((rig.Scan(0, kScannedRows) == 0) == cached);
}

TEST_CASE("short range reads share their blocks with Gets") {
  Rig rig;
  rig.options.use_direct_reads = GENERATE(false, true);
  rig.Open();
  rig.Fill(0, kScannedRows);
  CHECK(rig.Scan(1000, 1150) <= 5);  // Nine blocks.
  CHECK(rig.Get(Rows(1000, 1150)) == 0);
  for (int pass = 0; pass < 20; ++pass) CHECK(rig.Scan(1000, 1150) == 0);
  rig.Get(Rows(5000, 5200));
  CHECK(rig.Scan(5000, 5150) == 0);
}

TEST_CASE("large plain blocks are told apart in one read, though their rows look like trailers") {
  Rig rig;
  rig.flash_options.devices[0].size_bytes = 256 * kMiB;  // So that several blocks fit an entry.
  rig.options.compression = rocksdb::kNoCompression;
  rig.table.block_size = 32 * kKiB;
  rig.Open();
  std::string small_numbers;
  for (uint64_t number = 1; number <= 16; ++number) AppendFixed(small_numbers, number);
  for (int row = 0; row < 2000; ++row) {
    REQUIRE_OK(rig.db->Put({}, Rig::Key(row), small_numbers));
  }
  REQUIRE_OK(rig.db->Flush({}));

  rocksdb::ReadOptions read;
  read.readahead_size = 64 * kKiB;
  const std::unique_ptr<rocksdb::Iterator> rows(rig.db->NewIterator(read));
  rows->Seek(Rig::Key(500));
  REQUIRE(rows->Valid());
  CHECK(rig.flash_statistics().entries >= 2);
}

}  // namespace
}  // namespace warmstone
