// What the store reads from its own directory, from table files and from commits.
#include <filesystem>

#include "db/advisor/advise.h"
#include "db/metrics/saved_statistics.h"
#include "db/refill/record_format.h"
#include "db/rows/cache/checkpoint_tag.h"
#include "db/rows/cache/dictionary_file.h"
#include "db/rows/cache/row_codec.h"
#include "db/sst/block_compression.h"
#include "db/sst/table_format.h"
#include "db/sst/table_index.h"
#include "db/store/backup/inventory.h"
#include "db/store/metadata/flash_key.h"
#include "db/store/metadata/table_settings.h"
#include "test/fuzz/fuzz_target.h"
#include "test/support/scratch_directory.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

bool FuzzTableSettings(std::string_view input) {
  const Result<TableSettings> settings = ParseTableSettings(input);
  if (!settings.ok()) return false;
  const std::string text = FormatTableSettings(*settings);
  const Result<TableSettings> again = ParseTableSettings(text);
  Expect(again.ok() && FormatTableSettings(*again) == text,
         "what is read can be written and read again");
  return true;
}

const Directory& KeyDirectory() {
  static const ScratchDirectory scratch;
  static const Directory directory(*rocksdb::FileSystem::Default(), scratch.path());
  return directory;
}

bool FuzzFlashKey(std::string_view input) {
  const std::string path = KeyDirectory() / kFlashKeyFile;
  std::filesystem::remove(path);  // Overwriting makes some file systems flush.
  WriteWholeFile(path, input);
  const Result<std::string> key = ReadFlashKey(KeyDirectory());
  Expect(!key.ok() || key->size() == kSecretMaterialBytes, "a key has its full length");
  return key.ok();
}

std::string FlashKeySeed() {
  std::string key("\0\n %\xff", 5);
  key.resize(kSecretMaterialBytes, 'k');
  Expect(
      WriteFlashKey(KeyDirectory(), key).ok() && ReadFlashKey(KeyDirectory()).value_or("") == key,
      "a key can be written and read again");
  return ReadWholeFile(KeyDirectory() / kFlashKeyFile);
}

bool FuzzInventory(std::string_view input) {
  const Result<Inventory> inventory = ParseInventory(input);
  if (!inventory.ok()) return false;
  for (const BackedUpFile& file : *inventory) {
    Expect(file.name.find('/') == std::string::npos, "no name leads out of the directory");
  }
  Expect(ParseInventory(FormatInventory(*inventory)).ok(),
         "what is read can be written and read again");
  return true;
}

// The input lacks its checksum, which no mutation would get right.
bool FuzzSavedStatistics(std::string_view input) {
  std::string bytes(input);
  AppendFixed(bytes, Hash64(input));
  const Result<SavedStatistics> saved = DecodeSavedStatistics(bytes);
  if (!saved.ok()) return false;
  bytes = EncodeSavedStatistics(*saved);
  const Result<SavedStatistics> again = DecodeSavedStatistics(bytes);
  Expect(again.ok() && EncodeSavedStatistics(*again) == bytes,
         "what is read can be written and read again");
  return true;
}

std::string SavedStatisticsSeed() {
  SavedStatistics saved{.advisor_state = "sample"};
  saved.statistics.tables = {{.name = "default", .gets = 300}, {.name = "orders"}};
  saved.statistics.flash.by_device = {{.path = "/flash"}};
  const std::string bytes = EncodeSavedStatistics(saved);
  return bytes.substr(0, bytes.size() - sizeof(uint64_t));
}

// The input lacks its checksum too.
bool FuzzHotPart(std::string_view input) {
  std::string bytes(input);
  AppendFixed(bytes, Hash64(input));
  const std::optional<HotPart> part = DecodeHotPart(bytes);
  if (!part) return false;
  Expect(part->blocks.size() <= input.size(), "no block comes from nowhere");
  for (const auto& [shard_number, set] : part->rows) {
    Expect(shard_number < part->row_shards, "rows lie in a shard");
    for (const uint32_t hash : {0U, 1U << 31, UINT32_MAX}) set.MayContain(hash);
  }
  return true;
}

std::string HotPartSeed() {
  std::vector<ListedRow> rows;
  for (uint64_t row = 0; row < 100; ++row) rows.push_back({static_cast<uint32_t>(Mix64(row))});
  HotPartEncoder encoder(kKiB, {{7, Mix64(0), 4000}, {7, Mix64(8000), 100, false, true}},
                         Secret().ExportBlinding(), 3, rows.size());
  encoder.AddRows(1, rows);
  const std::string bytes = std::move(encoder).Finish();
  return bytes.substr(0, bytes.size() - sizeof(uint64_t));
}

// The input is a whole table file, and also the end of a longer one.
bool FuzzTableTail(std::string_view input) {
  for (const uint64_t file_bytes : {input.size() + 100, uint64_t{1} << 40}) {
    Expect(ParseTableTail(input, file_bytes).wanted_bytes <= file_bytes,
           "no more than the file is wanted");
  }
  const ParsedTail tail = ParseTableTail(input, input.size());
  Expect(tail.wanted_bytes == 0, "a whole file is enough");
  for (uint8_t checksum_type = 0; checksum_type <= 4; ++checksum_type) {
    Expect(BlockChecker(checksum_type, 0).FirstBlockBytes(0, input) <= input.size(),
           "a block lies in its bytes");
  }
  if (!tail.layout) return false;
  Expect(tail.layout->data_bytes <= input.size(), "the data lies in the file");
  const auto read = [&](uint64_t offset, std::span<char> out) {
    Expect(offset + out.size() <= input.size(), "only the file is read");
    return input.copy(out.data(), out.size(), offset) == out.size();
  };
  if (const auto index = TableIndex::Read(*tail.layout, read, 1 << 16)) {
    const TableIndex::Block& last = index->block(index->size() - 1);
    Expect(last.offset + last.bytes <= tail.layout->data_bytes, "blocks lie in the data");
  }
  return true;
}

// The first byte names the compression.
bool FuzzCompressedBlock(std::string_view input) {
  constexpr size_t kMostBytes = 1 << 16;
  if (input.empty()) return false;
  const auto block =
      DecompressBlock(static_cast<BlockCompression>(input[0]), input.substr(1), kMostBytes);
  Expect(!block || block->size() <= kMostBytes, "the limit holds");
  return block.has_value();
}

std::vector<std::string> CompressedBlockSeeds() {
  using namespace std::string_literals;
  return {"\x01\x0d\x08xyz\x05\x03\x12\x02\x00"s, "\x04\x1a\x3fxyz\x03\x00\x01\x30xyz"s};
}

std::string MetaBlock(const std::vector<std::pair<std::string, std::string>>& entries) {
  std::string block;
  for (const auto& [key, value] : entries) {
    for (const size_t number : {size_t{0}, key.size(), value.size()}) AppendVarint(block, number);
    block += key + value;
  }
  AppendFixed<uint32_t>(block, 0);
  AppendFixed<uint32_t>(block, 1);
  return block;
}

// Without checksums, so that mutations reach the parsers behind them.
std::string TableSeed() {
  const std::string trailer(5, '\0');
  const std::string properties = MetaBlock({{"rocksdb.creating.session.identity", "SESSION"},
                                            {"rocksdb.data.size", "\x08"},
                                            {"rocksdb.num.data.blocks", "\x01"},
                                            {"rocksdb.original.file.number", "\x09"}});
  const std::string index = MetaBlock({{"key12345678", std::string("\0\x03", 2)}});
  std::string handle = "\x08";
  AppendVarint(handle, properties.size());
  const std::string metaindex = MetaBlock({{"rocksdb.properties", handle}});
  const std::string before_metaindex = "datadata" + properties + trailer + index + trailer;
  std::string footer(1, '\0');
  AppendVarint(footer, before_metaindex.size());
  AppendVarint(footer, metaindex.size());
  AppendVarint(footer, before_metaindex.size() - index.size() - trailer.size());
  AppendVarint(footer, index.size());
  footer.resize(41);
  AppendFixed<uint32_t>(footer, 5);
  AppendFixed<uint64_t>(footer, 0x88e241b785f4cff7);
  return before_metaindex + metaindex + trailer + footer;
}

bool FuzzCheckpointTag(std::string_view input) {
  static const Secret secret("material", "fuzzing");
  Expect(OpenCheckpointTag(input, secret).empty(), "no seal is forged");
  DeletedRanges ranges;
  const std::optional<CheckpointTag> tag = DecodeCheckpointTag(input, ranges);
  if (!tag) return false;
  ranges.End(ranges.Begin(1, "c", "p"));
  DeletedRanges again;
  Expect(DecodeCheckpointTag(EncodeCheckpointTag(*tag, ranges), again).has_value(),
         "what is read can be added to, written and read again");
  return true;
}

bool FuzzDictionaries(std::string_view input) {
  const std::optional<DictionaryFile> file = DecodeDictionaryFile(input);
  if (!file) return false;
  const std::optional<DictionaryFile> again = DecodeDictionaryFile(EncodeDictionaryFile(*file));
  Expect(again && again->tables == file->tables, "what is read can be written and read again");
  for (const auto& [table_id, dictionaries] : file->tables) {
    for (const auto& [number, bytes] : dictionaries) CompressionDictionary::Load(bytes, true);
  }
  return true;
}

std::string FuzzedRow(size_t number) { return "a row with the number " + std::to_string(number); }

std::string DictionariesSeed() {
  std::vector<std::string> samples;
  for (size_t i = 0; i < 32; ++i) samples.push_back(FuzzedRow(i));
  return EncodeDictionaryFile({{1, 2}, {{0, {{1, CompressionDictionary::Train(samples)}}}}});
}

const RowCodec& TrainedCodec() {
  static RowCodec codec(Secret("material", "fuzzing"));
  if (codec.version() != 0) return codec;
  codec.Load("", [](std::string_view) { return true; });
  for (size_t i = 0; i < RowSamples::kBatchRows; ++i) codec.Sample({0, FuzzedRow(i)}, FuzzedRow(i));
  codec.Train(0);
  return codec;
}

// The input is a value, and also an encoded row.
bool FuzzEncodedRow(std::string_view input) {
  std::string bytes = TrainedCodec().Encode(0, input.size(), input);
  Expect(TrainedCodec().Decode(0, bytes) == input.size() && bytes == input, "any row comes back");
  bytes = input;
  return TrainedCodec().Decode(0, bytes).has_value();
}

std::vector<std::string> EncodedRowSeeds() {
  return {TrainedCodec().Encode(0, 0, FuzzedRow(1000)),
          TrainedCodec().Encode(0, 300, FuzzedRow(7) + "with the row and a number"),
          TrainedCodec().Encode(1, 0, std::string(100, 'v'))};
}

std::string CheckpointTagSeed() {
  DeletedRanges ranges;
  ranges.End(ranges.Begin(1, "a", "f"));
  ranges.End(ranges.Begin(1, "m", "q"));
  ranges.End(ranges.Begin(2, "", "z"));
  return EncodeCheckpointTag({1, 2, "mark"}, ranges);
}

// The input gets a true checksum, so that mutations reach the parser and the model behind it.
bool FuzzSample(std::string_view input) {
  static_cast<void>(DecodeSample(input));
  std::string bytes(input);
  AppendFixed(bytes, Hash64(input));
  Result<Sample> sample = DecodeSample(bytes);
  if (!sample.ok()) return false;
  const Result<Advice> advice =
      AdviseFrom(*sample, std::vector<TableFacts>{{"t", 8 * kMiB, 1000}}, {});
  Expect(advice.ok(), "any sample gives advice");
  for (const Forecast& forecast : advice->forecasts) {
    Expect(forecast.miss_ratio >= 0 && forecast.miss_ratio <= 1, "a miss ratio is a share");
  }
  sample->Add({.level = 64});
  Expect(DecodeSample(EncodeSample(*sample)).ok(),
         "what is read can be added to, written and read again");
  return true;
}

std::string SampleSeed() {
  Sample sample{.setup = {.dram_bytes = kMiB, .caches_rows = true}, .level = 9};
  sample.tables.push_back({"t", 200, 100, 5000});
  for (uint32_t i = 0; i < 24; ++i) {
    if (i > 0 && i % 4 == 0) sample.stretches.emplace_back();
    sample.stretches.back().totals = {4000, 2000, 100, 1 << 20, 50, 500, 1};
    sample.Add({i % 19, CodeOfSize(2000), 1, static_cast<ReadKind>(i % 5), 20});
  }
  const std::string bytes = EncodeSample(sample);
  return bytes.substr(0, bytes.size() - sizeof(uint64_t));
}

}  // namespace

std::vector<FuzzTarget> StoreTargets() {
  const std::string settings =
      "warmstone 1\ntable old%20events policy=none\ntable orders policy=keep\nend\n";
  const std::string placed =
      "warmstone 2\nwal directory=/a\ntable t policy=default directory=/b%20c\nend\n";
  const std::string inventory = FormatInventory({{"000012.sst", 100, 7, "/a"}, {"CURRENT", 16, 8}});
  return {
      {"table_settings", FuzzTableSettings, {settings, placed}},
      {"flash_key", FuzzFlashKey, {FlashKeySeed()}, 4000},
      {"backup_inventory", FuzzInventory, {inventory}},
      {"table_tail", FuzzTableTail, {TableSeed()}, 10'000},
      {"compressed_block", FuzzCompressedBlock, CompressedBlockSeeds(), 10'000},
      {"saved_statistics", FuzzSavedStatistics, {SavedStatisticsSeed()}, 4000},
      {"hot_part", FuzzHotPart, {HotPartSeed()}},
      {"checkpoint_tag", FuzzCheckpointTag, {CheckpointTagSeed()}},
      {"dictionaries", FuzzDictionaries, {DictionariesSeed()}},
      {"encoded_row", FuzzEncodedRow, EncodedRowSeeds()},
      {"workload_sample", FuzzSample, {SampleSeed()}, 5'000},
  };
}

}  // namespace warmstone
