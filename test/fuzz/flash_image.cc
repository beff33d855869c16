#include "test/fuzz/flash_image.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cache/volume/open_volume.h"
#include "test/faults/flash_scenario.h"
#include "test/fuzz/fuzz_target.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

// The magic, the version and the checksum, and then the size of the body.
constexpr size_t kCheckpointFrameBytes = 16;

const Layout kImageLayout = FlashScenario::layout();

uint64_t HashOf(std::string_view bytes, size_t at, size_t count, uint64_t seed = 0) {
  return Hash64(bytes.substr(at, count), seed);
}

size_t OffsetOfChunk(const ChunkLink& link) {
  return kImageLayout.SlotOffset(link.slot) + link.offset;
}

std::optional<Checkpoint> CheckpointAt(std::string_view image, size_t at) {
  return DecodeCheckpoint(image.substr(at, kCheckpointAreaBytes), kImageLayout.region_bytes());
}

size_t OffsetOfNewestCheckpoint(std::string_view image) {
  return Layout::CheckpointOffset(NewestOf({CheckpointAt(image, Layout::CheckpointOffset(0)),
                                            CheckpointAt(image, Layout::CheckpointOffset(1))}));
}

void StoreCheckpoint(std::string& image, size_t at, const Checkpoint& checkpoint) {
  const std::string bytes = EncodeCheckpoint(checkpoint, kImageLayout.region_bytes());
  image.replace(at, bytes.size(), bytes);
}

std::string_view SlotOf(std::string_view image, uint32_t slot) {
  return image.substr(kImageLayout.SlotOffset(slot), kImageLayout.region_bytes());
}

std::string ExchangeStamps(std::string_view bytes, std::string_view image, bool to_placeholders) {
  std::string result(bytes);
  for (uint32_t slot = 0; slot < kImageLayout.slot_count(); ++slot) {
    const auto header = DecodeRegionHeader(SlotOf(image, slot), slot, kImageLayout.region_bytes());
    if (!header) continue;
    std::string from = {'S', 't', 'p', static_cast<char>(slot)};
    std::string to;
    AppendFixed(to, header->stamp);
    if (to_placeholders) from.swap(to);
    for (size_t at = 0; (at = result.find(from, at)) != std::string::npos; at += to.size()) {
      result.replace(at, to.size(), to);
    }
  }
  return result;
}

// It aims by the sound image, whatever earlier edits have done.
class Forger {
 public:
  explicit Forger(std::string& image) : image_(image) {}

  void Apply(ImageEdit edit, ByteReader& script) {
    const uint32_t slot = script.Fixed<uint8_t>() % kImageLayout.slot_count();
    const size_t where = script.Fixed<uint16_t>();
    count_ = 1 + script.Fixed<uint8_t>() % 8;
    word_ = script.Fixed<uint64_t>();
    const uint32_t region_bytes = kImageLayout.region_bytes();
    const size_t begin = kImageLayout.SlotOffset(slot);
    const auto page = [this](size_t number) { return number * kPageBytes % image_.size(); };
    switch (edit) {
      case ImageEdit::kScribble: return Poke(begin + where);
      case ImageEdit::kScribbleOnChunk:
        return Poke(chunk_at_ - slot % 4 * kPageBytes + where % 512);
      case ImageEdit::kScribbleOnCheckpoint:
        return Poke(Layout::CheckpointOffset(slot % 2) + where % 256);
      case ImageEdit::kCopyPage:
        std::memmove(&image_[page(where)], &image_[page(word_)], kPageBytes);
        return;
      case ImageEdit::kCopySlot:
        std::memmove(&image_[begin], SlotOf(image_, word_ % kImageLayout.slot_count()).data(),
                     region_bytes);
        return ResealRegionHeader(image_, begin, slot, region_bytes);
      case ImageEdit::kForgeHeader: Poke(where % 32); return ResealHeader(image_);
      case ImageEdit::kForgeRegionHeader:
        Poke(begin + where % 16);
        return ResealRegionHeader(image_, begin, slot, region_bytes);
      case ImageEdit::kForgeItem: return ForgeItem(slot, where >> 8, where & 0xff);
      case ImageEdit::kForgeChunk: return ForgeLastChunk(where);
      default:
        Poke(checkpoint_at_ + kCheckpointFrameBytes + where % 192);
        return ResealCheckpoint(image_, checkpoint_at_, region_bytes);
    }
  }

 private:
  void Poke(size_t at) { std::memcpy(&image_[at], &word_, count_); }

  void ForgeItem(uint32_t slot, size_t number, size_t where) {
    const auto header = DecodeRegionHeader(SlotOf(image_, slot), slot, kImageLayout.region_bytes());
    if (!header) return;
    std::vector<uint32_t> offsets;
    ForEachItem(SlotOf(image_, slot), {header->stamp, kRegionHeaderBytes},
                [&offsets](const Item&, uint32_t offset) { offsets.push_back(offset); });
    if (offsets.empty()) return;
    const uint32_t offset = offsets[number % offsets.size()];
    const size_t at = kImageLayout.SlotOffset(slot) + offset;
    Poke(at + 4 + where);
    ResealItem(image_, at, {header->stamp, offset});
  }

  void ForgeLastChunk(size_t where) {
    const size_t used_bytes = Chunk::kHeaderBytes + last_payload_bytes_;
    Poke(chunk_at_ + where % used_bytes);
    checkpoint_.last_chunk.checksum = HashOf(image_, chunk_at_, checkpoint_.last_chunk.bytes);
    StoreCheckpoint(image_, checkpoint_at_, checkpoint_);
  }

  std::string& image_;
  const size_t checkpoint_at_ = OffsetOfNewestCheckpoint(image_);
  Checkpoint checkpoint_ = NewestCheckpointOf(image_);
  const size_t chunk_at_ = OffsetOfChunk(checkpoint_.last_chunk);
  const uint32_t last_payload_bytes_ =
      LoadFixed<uint32_t>(&image_[chunk_at_ + Chunk::kHeaderBytes - 4]);
  // What the present edit writes.
  uint64_t word_ = 0;
  size_t count_ = 0;
};

}  // namespace

void ResealHeader(std::string& bytes) { StoreFixed(&bytes[32], HashOf(bytes, 0, 32)); }

void ResealRegionHeader(std::string& bytes, size_t at, uint32_t slot, uint32_t region_bytes) {
  StoreFixed(&bytes[at + 16], HashOf(bytes, at, 16, uint64_t{slot} << 32 | region_bytes));
}

void ResealItem(std::string& bytes, size_t at, ItemPlace place) {
  const size_t item_bytes = std::max(LoadFixed<uint32_t>(&bytes[at + 4]) >> 1, 4U);
  const uint64_t seed = uint64_t{place.stamp} << 32 | place.offset;
  StoreFixed(&bytes[at], static_cast<uint32_t>(HashOf(bytes, at + 4, item_bytes - 4, seed)));
}

void ResealCheckpoint(std::string& bytes, size_t at, uint32_t region_bytes) {
  ByteReader frame(std::string_view(bytes).substr(at + kCheckpointFrameBytes));
  StoreFixed(&bytes[at + 8], Hash64(frame.Sized(), region_bytes));
}

Checkpoint NewestCheckpointOf(std::string_view image) {
  return CheckpointAt(image, OffsetOfNewestCheckpoint(image)).value_or(Checkpoint());
}

std::string IndexLogOf(std::string_view image) {
  std::string log;
  ChunkLink link = NewestCheckpointOf(image).last_chunk;
  while (const auto chunk = DecodeChunk(image.substr(OffsetOfChunk(link), link.bytes), link)) {
    log.insert(0, chunk->payload);
    link = chunk->previous;
  }
  return log;
}

// A page at a time, so that records straddle chunks.
void AppendToIndexLog(std::string& image, std::string_view payload) {
  Checkpoint checkpoint = NewestCheckpointOf(image);
  ChunkLink& last = checkpoint.last_chunk;
  constexpr size_t kPieceBytes = kPageBytes - Chunk::kHeaderBytes;
  for (size_t at = 0; at < payload.size(); at += kPieceBytes) {
    const std::string chunk = EncodeChunk({last, payload.substr(at, kPieceBytes)});
    last = {last.slot, last.offset + last.bytes, kPageBytes, Hash64(chunk)};
    Expect(last.offset < kImageLayout.region_bytes(), "the log's slot has room");
    image.replace(OffsetOfChunk(last), chunk.size(), chunk);
  }
  checkpoint.log_end += payload.size();
  StoreCheckpoint(image, OffsetOfNewestCheckpoint(image), checkpoint);
}

std::string WithPlaceholders(std::string_view log, std::string_view image) {
  return ExchangeStamps(log, image, /*to_placeholders=*/true);
}

std::string WithStamps(std::string_view input, std::string_view image) {
  return ExchangeStamps(input, image, /*to_placeholders=*/false);
}

bool EditImage(std::string& image, std::string_view script) {
  Forger forger(image);
  bool forged = false;
  for (ByteReader reader(script); reader.rest().size() >= kImageEditBytes;) {
    const auto edit =
        static_cast<ImageEdit>(reader.Fixed<uint8_t>() % static_cast<int>(ImageEdit::kCount));
    forger.Apply(edit, reader);
    forged = forged || edit >= ImageEdit::kForgeItem;
  }
  return forged;
}

}  // namespace warmstone
