// The flash format: each decoder alone. Inputs get true checksums, which no mutation would.
#include "cache/format/compression.h"
#include "cache/format/sealed_value.h"
#include "test/fuzz/flash_image.h"
#include "test/fuzz/fuzz_target.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint32_t kFuzzedSlot = 3;
constexpr uint32_t kFuzzedRegionBytes = 256 * kKiB;
constexpr uint32_t kFuzzedStamp = 7;

EntryKey FuzzedKey(std::string_view bytes = "key") {
  static const Secret secret("material", "fuzzing");
  return {EntryKind::kRow, bytes, &secret};
}

bool LiesIn(std::string_view part, std::string_view whole) {
  return part.data() >= whole.data() && part.size() <= whole.size() &&
         static_cast<size_t>(part.data() - whole.data()) <= whole.size() - part.size();
}

bool FuzzHeader(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() >= 40) ResealHeader(bytes);
  const std::optional<Layout> layout = DecodeHeader(bytes).layout;
  if (!layout) return false;
  Expect(
      layout->slot_count() > 0 && layout->SlotOffset(layout->slot_count()) <= layout->size_bytes(),
      "a layout fits its device");
  return true;
}

bool FuzzCheckpoint(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() >= 16) ResealCheckpoint(bytes, 0, kFuzzedRegionBytes);
  const std::optional<Checkpoint> checkpoint = DecodeCheckpoint(bytes, kFuzzedRegionBytes);
  if (!checkpoint) return false;
  Expect(checkpoint->row_shards > 0 && checkpoint->block_shards > 0 &&
             checkpoint->log_start <= checkpoint->log_end,
         "a checkpoint has shards, and a log that starts before it ends");
  Expect(!DecodeCheckpoint(bytes, 2 * kFuzzedRegionBytes), "it is for one size of regions");
  bytes = EncodeCheckpoint(*checkpoint, kFuzzedRegionBytes);
  const std::optional<Checkpoint> again = DecodeCheckpoint(bytes, kFuzzedRegionBytes);
  Expect(again && EncodeCheckpoint(*again, kFuzzedRegionBytes) == bytes,
         "what is read can be written and read again");
  return true;
}

bool FuzzChunk(std::string_view input) {
  Expect(!DecodeChunk(input, {.checksum = Hash64(input) + 1}), "a link leads to one chunk");
  const std::optional<Chunk> chunk = DecodeChunk(input, {.checksum = Hash64(input)});
  if (!chunk) return false;
  Expect(!chunk->payload.empty() && LiesIn(chunk->payload, input), "a payload lies in its chunk");
  return true;
}

bool FuzzRegionHeader(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() >= kRegionHeaderBytes) {
    ResealRegionHeader(bytes, 0, kFuzzedSlot, kFuzzedRegionBytes);
  }
  const auto header = DecodeRegionHeader(bytes, kFuzzedSlot, kFuzzedRegionBytes);
  if (!header) return false;
  Expect(header->stamp != 0 && static_cast<size_t>(header->queue) < kQueueCount,
         "a region has a stamp and a queue");
  Expect(!DecodeRegionHeader(bytes, kFuzzedSlot + 1, kFuzzedRegionBytes), "it is for one slot");
  return true;
}

bool FuzzPage(std::string_view input) {
  ByteReader page(input);
  std::string value;
  bool has_rows = false;
  while (const std::optional<PageRow> row = TakeRow(page)) {
    Expect(LiesIn(row->sealed, input), "a row lies in its page");
    Expect(!OpenValue(FuzzedKey(), row->sealed, value) || value == "value", "no seal is forged");
    std::string copy;
    AppendRow(copy, *row);
    ByteReader reader(copy);
    const std::optional<PageRow> again = TakeRow(reader);
    Expect(again && again->sealed == row->sealed, "eviction can write a row again");
    has_rows = true;
  }
  return has_rows;
}

// The input is the items of a region.
bool FuzzItems(std::string_view input) {
  std::string bytes(input);
  for (uint32_t at = 0, size = 0; (size = ClaimedItemBytes(input.substr(at))) > 0; at += size) {
    ResealItem(bytes, at, {kFuzzedStamp, at});
  }
  const std::vector<char> exact(bytes.begin(), bytes.end());
  const std::string_view region(exact.data(), exact.size());
  bool has_items = false;
  ForEachItem(region, {kFuzzedStamp, 0}, [&](const Item& item, uint32_t offset) {
    Expect(LiesIn(item.body, region) && offset + SizeOfCode(item.size()) <= region.size(),
           "an item lies in its region");
    if (item.kind == EntryKind::kRow) FuzzPage(item.body);
    has_items = true;
  });
  return has_items;
}

// The input is what is encrypted, and also a forged seal.
bool FuzzSealedValue(std::string_view input) {
  const EntryKey key = FuzzedKey();
  std::string value;
  Expect(!OpenValue(key, input, value), "no seal is forged");
  Expect(OpenValue(key, ValueToSeal(input, /*compress=*/true).Seal(key), value) && value == input,
         "any value can be sealed and opened");
  std::string sealed = std::string(Secret::kSealBytes, '\0').append(input);
  key.secret->Seal(key.bytes, sealed, /*mark=*/true);
  Expect(!OpenValue(FuzzedKey("other"), sealed, value), "a value is for one key");
  if (!OpenValue(key, sealed, value)) return false;
  Expect(value.size() <= kMaxRegionBytes, "a value is no larger than a region");
  return true;
}

std::string CheckpointSeed() {
  const Checkpoint checkpoint{.tag = "tag",
                              .row_shards = 2,
                              .block_shards = 16,
                              .last_chunk = {1, 0, kPageBytes, 5},
                              .log_end = 100,
                              .spare_slots = {4, 5},
                              .open_regions = {{kFuzzedStamp, 4096}}};
  return EncodeCheckpoint(checkpoint, kFuzzedRegionBytes).substr(0, 176);
}

std::string RegionHeaderSeed() {
  std::string bytes(kRegionHeaderBytes, '\0');
  EncodeRegionHeader({kFuzzedStamp, 9, Queue::kMain}, 0, kFuzzedRegionBytes, bytes.data());
  return bytes;
}

std::string PageSeed() {
  std::string page;
  for (const uint32_t hash : {1, 2, 3}) {
    AppendRow(page, {hash, ValueToSeal("value", /*compress=*/false).Seal(FuzzedKey())});
  }
  return page;
}

std::string ItemsSeed(size_t block_bytes) {
  const std::string page = PageSeed();
  const std::string block(block_bytes, 'b');
  std::string bytes;
  for (const Item& item :
       {Item{EntryKind::kBlock, 1, 2, block}, Item{EntryKind::kRow, 3, 4, page}}) {
    const size_t at = bytes.size();
    bytes.resize(at + SizeOfCode(item.size()));
    EncodeItem(item, {}, &bytes[at]);
  }
  return bytes;
}

std::vector<std::string> SealedValueSeeds() {
  std::string compressed;
  CompressValue(std::string(200, 'v'), compressed);
  return {compressed};
}

}  // namespace

std::vector<FuzzTarget> FlashTargets() {
  return {
      {"flash_header", FuzzHeader, {EncodeHeader(Layout(kGiB, kMiB)).substr(0, 40)}},
      {"flash_checkpoint", FuzzCheckpoint, {CheckpointSeed()}},
      {"flash_chunk", FuzzChunk, {EncodeChunk({{1, 0, kPageBytes, 5}, "payload"}).substr(0, 40)}},
      {"flash_region_header", FuzzRegionHeader, {RegionHeaderSeed()}},
      {"flash_items", FuzzItems, {ItemsSeed(10), ItemsSeed(1101)}},
      {"flash_page", FuzzPage, {PageSeed()}},
      {"flash_sealed_value", FuzzSealedValue, SealedValueSeeds()},
  };
}

}  // namespace warmstone
