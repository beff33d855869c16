// Warming from the files alone. warming_test.cc has what it shares with the listener.

#include <rocksdb/comparator.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "db/blocks/warming/index_order.h"
#include "db/refill/block_refill.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/adapter/rocksdb_disk.h"
#include "test/db/blocks/rig.h"

namespace warmstone {
namespace {

struct WatchedRig : Rig {
  static constexpr int kRows = 10'000;

  WatchedRig() {
    has_listener = false;
    options.target_file_size_base = 512 * kKiB;
  }

  void Load(int rows = kRows) {
    Open();
    Fill(0, rows);
    Compact();
  }

  // Moves every block boundary.
  void Rewrite(int rows = kRows) {
    for (int row = 0; row < rows; row += 50) db->Put({}, handles[family], Key(row) + "+", "new");
    Compact();
  }

  const std::vector<int> hot = Rows(107, kRows, 200);
};

struct NamedOrder final : rocksdb::Comparator {
  const char* Name() const override { return "a program's own"; }
  int Compare(const rocksdb::Slice& a, const rocksdb::Slice& b) const override {
    if (!from_the_end) return b.compare(a);
    return std::string(a.ToStringView().rbegin(), a.ToStringView().rend())
        .compare(std::string(b.ToStringView().rbegin(), b.ToStringView().rend()));
  }
  void FindShortestSeparator(std::string* /*key*/, const rocksdb::Slice& /*next*/) const override {}
  void FindShortSuccessor(std::string* /*key*/) const override {}

  bool from_the_end = false;
};

TEST_CASE("a comparator's name does not matter to the watcher, but its order does") {
  NamedOrder order;
  order.from_the_end = GENERATE(false, true);
  WatchedRig rig;
  rig.options.comparator = &order;
  rig.Load();
  rig.Get(rig.hot);
  rig.Rewrite();
  if (order.from_the_end) {
    CHECK(rig.flash_statistics().entries == 0);
  } else {
    CHECK(rig.Get(rig.hot) <= rig.hot.size() / 5);
  }
}

TEST_CASE_METHOD(WatchedRig, "heat goes neither to a flush nor to another column family") {
  families.emplace_back("other");
  // Older RocksDB's checks look like a user's reads, and are cached.
  options.paranoid_file_checks = kAnnouncesVerification<>;
  options.compaction_readahead_size = 2 * kMiB;
  Load();
  Get(hot);
  Rewrite();
  Get(hot);
  const uint64_t admitted = flash_statistics().admitted;
  Fill(0, kRows, 0, 3);
  family = 1;
  Fill(0, kRows);
  Rewrite();
  CHECK(flash_statistics().admitted == admitted);
  CHECK(Get(hot) >= hot.size() * 3 / 4);
}

TEST_CASE_METHOD(WatchedRig, "outputs wait for a reader that keeps their inputs on a full flash") {
  flash_options.devices[0].size_bytes = 4 * kMiB;
  Load(4 * kRows);
  const std::vector<int> many = Rows(5'000, 32'000, 5);
  Get(many);
  const uint64_t blocks = flash_statistics().entries;
  std::unique_ptr<rocksdb::Iterator> reader(db->NewIterator({}));
  Rewrite(4 * kRows);
  CHECK(flash_statistics().admitted < blocks * 3 / 2);

  const uint64_t disk_reads_before = ThisThreadReads().disk_reads;
  reader.reset();
  CHECK(ThisThreadReads().disk_reads == disk_reads_before);
  for (int naps = 0; naps < 6000 && flash_statistics().entries < blocks * 19 / 20; ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK(Get(many) <= blocks / 8);
}

TEST_CASE_METHOD(WatchedRig, "blocks that a host reads rounded out are warmed rounded out") {
  const uint32_t unit = GENERATE(512, 4096);
  options.compression = GENERATE(rocksdb::kNoCompression, rocksdb::kZSTD);
  Load();
  const BlockLayer layer = FindBlockLayer(*db->GetFileSystem()).value();
  // Visits what such a host would read for each hot row.
  const auto for_hot_windows = [&](const auto& visit) {
    for (const std::string& path : TableFiles()) {
      const auto file = layer.cache->Open(*layer.disk, path, /*direct=*/false);
      file->record()->rounding_bytes = unit;
      const BlockLocator locate = IndexOrder(/*descending=*/false).ReadIndex(file)();
      for (const int row : hot) {
        const std::optional<BlockRange> block = locate(Key(row));
        if (!block || block->offset == 0) continue;
        FileWindow window;
        REQUIRE_OK(file->ReadDisk(AlignDown(block->offset, unit),
                                  AlignUp(block->offset + block->bytes, unit), {}, window));
        visit(*file, window);
      }
    }
  };
  for_hot_windows([](const TableFile& file, const FileWindow& window) {
    file.Offer(Piece::kBlock, window.offset, window.bytes, {.skip_admission = true});
  });
  Rewrite();
  CHECK(flash_statistics().entries <= 3 * hot.size());
  size_t found = 0;
  for_hot_windows([&](const TableFile& file, const FileWindow& window) {
    std::string bytes;
    found += flash->Lookup(file.Key(Piece::kBlock, window.offset).entry(), bytes) &&
             bytes.starts_with(window.bytes);
  });
  CHECK(found >= hot.size() * 4 / 5);
}

// As the preloaded library's, whose host rounds its own direct reads.
class InterposedDisk final : public Disk {
 public:
  explicit InterposedDisk(std::shared_ptr<Meter> meter)
      : Disk(std::move(meter), {.is_interposed = true}) {}

  std::shared_ptr<DiskFile> Open(const std::string& path, bool /*direct*/) override {
    std::unique_ptr<FSRandomAccessFile> file;
    REQUIRE_OK(rocksdb::FileSystem::Default()->NewRandomAccessFile(path, {}, &file, nullptr));
    return std::make_shared<RocksDbFile>(*this, path, std::move(file));
  }
  uint64_t FileBytes(const std::string& path) const override {
    return std::filesystem::file_size(path);
  }
  bool IsMissing(const std::string& /*path*/) const override { return false; }
  bool HasOtherLinks(const std::string& /*path*/) const override { return false; }
  bool Transforms(const std::string& /*path*/, const FileWindow& /*tail*/) const override {
    return false;
  }
};

TEST_CASE_METHOD(WatchedRig, "such blocks are refilled rounded out too") {
  const uint32_t unit = GENERATE(512, 4096);
  const uint32_t listed_bytes = GENERATE(8192 + 9, 2345);  // Flash had the second compressed.
  Open();
  Fill(0, 1000);
  const RefillHost host{.directory = directory,
                        .table_prefix = directory + "/",
                        .blocks = {std::make_shared<BlockCache>(flash),
                                   std::make_shared<InterposedDisk>(std::make_shared<Meter>())}};
  const std::string path = TableFiles().at(0);
  const auto file = host.blocks.cache->Open(*host.blocks.disk, path, /*direct=*/false);
  const uint64_t offset = 9 * unit;
  const PieceKey key = file->Key(Piece::kBlock, offset);

  const std::atomic<bool> stop = false;
  RefillRun run(host, stop, {});
  RefillBlocks(
      host,
      {{.group = key.entry().group, .hash = *key.entry().hash, .most_value_bytes = listed_bytes}},
      run);
  std::string bytes;
  REQUIRE(flash->Lookup(key.entry(), bytes));
  CHECK(bytes.size() == (listed_bytes > 8192 || unit == 4096 ? 8192 : 4608));
  CHECK(bytes == ReadWholeFile(path).substr(offset, bytes.size()));
}

}  // namespace
}  // namespace warmstone
