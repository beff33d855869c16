// Our reader of indexes, against RocksDB's writer and reader.

#include "db/sst/table_index.h"

#include <rocksdb/convenience.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/sst_file_writer.h>

#include <algorithm>
#include <random>

#include "db/blocks/warming/index_order.h"
#include "db/blocks/warming/key_scale.h"
#include "db/rocks/adapter/warming.h"
#include "db/sst/block_compression.h"
#include "db/sst/index_format.h"
#include "test/db/blocks/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using TableOptions = rocksdb::BlockBasedTableOptions;

struct IndexRig : Rig {
  IndexRig() {
    table.block_size = 256;
    table.metadata_block_size = 512;
    flash = Unwrap(FlashCache::Open(flash_options, environment));
    layer = FindBlockLayer(*NewCacheFileSystem(NewTier(), rocksdb::FileSystem::Default())).value();
    for (int row = 0; row < 600; ++row) keys.push_back(std::string(24, 'k') + Key(7 * row));
  }

  std::shared_ptr<TableFile> Write() {
    const std::string path = scratch / (std::to_string(++files) + ".sst");
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    rocksdb::SstFileWriter writer({}, options);
    REQUIRE_OK(writer.Open(path));
    for (const std::string& key : keys) writer.Put(key, std::string(random() % 100, 'v'));
    REQUIRE_OK(writer.Finish());
    std::shared_ptr<TableFile> file = layer.cache->Open(*layer.disk, path, /*direct=*/false);
    REQUIRE(file != nullptr);
    return file;
  }

  void CheckAgainstRocksDb(const std::shared_ptr<TableFile>& file, bool descending = false) const {
    const BlockIndex index = IndexOrder(descending).ReadIndex(file);
    REQUIRE(index);
    const BlockLocator ours = index();
    const BlockLocator theirs = NewKeyOrder(*options.comparator)->ReadIndex(file)();
    CHECK(std::ranges::all_of(keys, [&](auto& key) { return ours(key) == theirs(key).value(); }));
    CHECK(!ours(descending ? "" : "z"));
  }

  std::mt19937_64 random{TestSeed()};
  BlockLayer layer;
  std::vector<std::string> keys;
  int files = 0;
};

std::optional<TableIndex> IndexOfBytes(const std::string& file, const TableLayout& layout,
                                       size_t most_bytes = kMiB) {
  const auto read = [&](uint64_t offset, std::span<char> out) {
    return file.copy(out.data(), out.size(), offset) == out.size();
  };
  return TableIndex::Read(layout, read, most_bytes);
}

TEST_CASE_METHOD(IndexRig, "indexes of every kind, compression and format are read") {
  const auto supported = rocksdb::GetSupportedCompressions();
  options.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(32));
  for (const auto compression :
       {rocksdb::kNoCompression, rocksdb::kSnappyCompression, rocksdb::kLZ4Compression,
        rocksdb::kLZ4HCCompression, rocksdb::kZSTD}) {
    if (std::ranges::count(supported, compression) == 0) continue;
    for (uint32_t version = 2; version <= kNewestReadableTableFormat; ++version) {
      for (const auto kind :
           {TableOptions::kBinarySearch, TableOptions::kHashSearch,
            TableOptions::kTwoLevelIndexSearch, TableOptions::kBinarySearchWithFirstKey}) {
        options.compression = compression;
        table.format_version = version;
        table.index_type = kind;
        table.index_block_restart_interval =
            kind == TableOptions::kHashSearch ? 1 : 1 << random() % 3;
        CAPTURE(int{compression}, version, int{kind}, table.index_block_restart_interval);
        CheckAgainstRocksDb(Write());
      }
    }
  }
}

TEST_CASE_METHOD(IndexRig, "an index shows the order of its keys") {
  SECTION("descending") {
    options.comparator = rocksdb::ReverseBytewiseComparator();
    std::ranges::reverse(keys);
    const auto file = Write();
    CheckAgainstRocksDb(file, /*descending=*/true);
    CHECK(!IndexOrder(/*descending=*/false).ReadIndex(file));
  }
  SECTION("ascending, in padded blocks") {
    options.compression = rocksdb::kNoCompression;
    table.block_align = true;
    const auto file = Write();
    CheckAgainstRocksDb(file);
    CHECK(!IndexOrder(/*descending=*/true).ReadIndex(file));
  }
}

TEST_CASE_METHOD(IndexRig, "an index that is damaged, too large or another file's is refused") {
  options.compression =
      GENERATE(rocksdb::kSnappyCompression, rocksdb::kLZ4Compression, rocksdb::kZSTD);
  const auto file = Write();
  const std::string bytes = ReadWholeFile(file->disk_file().path());
  const BlockHandle place = ParseIndexFormat(bytes, bytes.size()).value().block;
  REQUIRE(static_cast<uint8_t>(bytes[place.offset + place.bytes]) == options.compression);
  const size_t memory_bytes = IndexOfBytes(bytes, file->layout()).value().memory_bytes();

  CHECK(!IndexOfBytes(bytes, file->layout(), memory_bytes - 1));
  CHECK(!IndexOfBytes(ReadWholeFile(Write()->disk_file().path()) + bytes, file->layout()));
  std::string damaged = bytes;
  damaged[place.offset + random() % place.bytes] ^= 1;
  CHECK(!IndexOfBytes(damaged, file->layout()));
  const std::string_view stored = std::string_view(bytes).substr(place.offset, place.bytes);
  CHECK(!DecompressBlock(static_cast<BlockCompression>(options.compression),
                         stored.substr(0, random() % stored.size()), kMiB));
}

TEST_CASE_METHOD(IndexRig, "without checksums, any damage still leaves blocks in order") {
  table.checksum = rocksdb::kNoChecksum;
  table.index_block_restart_interval = 4;
  table.index_type = GENERATE(TableOptions::kBinarySearch, TableOptions::kTwoLevelIndexSearch);
  options.compression =
      GENERATE(rocksdb::kNoCompression, rocksdb::kSnappyCompression, rocksdb::kLZ4Compression);
  const auto file = Write();
  const TableLayout& layout = file->layout();
  const std::string bytes = ReadWholeFile(file->disk_file().path());
  int disorders = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = bytes;
    damaged[layout.data_bytes + random() % (bytes.size() - layout.data_bytes)] =
        static_cast<char>(random());
    const std::optional<TableIndex> index = IndexOfBytes(damaged, layout);
    uint64_t end = 0;
    for (size_t i = 0; index && i < index->size(); ++i) {
      disorders += index->block(i).offset < end;
      end = index->block(i).offset + index->block(i).bytes;
    }
    disorders += end > layout.data_bytes;
  }
  CHECK(disorders == 0);
}

TEST_CASE_METHOD(IndexRig, "keys are guessed in the digits that the file uses") {
  table.index_shortening = TableOptions::IndexShorteningMode::kNoShortening;
  table.block_size = 1;
  const auto file = Write();
  const KeyScale scale(*ReadTableIndex(file->disk_file(), file->layout()));
  CHECK(scale.Between(keys[10], keys[20], 0.5) == keys[15]);  // From 070 to 140.
  CHECK(scale.Between(keys[20], keys[10], 0.5) == keys[15]);
  CHECK(scale.Between(keys[10], keys[11], 0.001) > keys[10]);
  CHECK(scale.Between(keys[10], keys[10], 0.5) == keys[10]);
}

}  // namespace
}  // namespace warmstone
