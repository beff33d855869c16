#include "test/fuzz/flash_image.h"

#include <algorithm>

#include "cache/format/layout.h"
#include "cache/format/region_format.h"
#include "util/hash.h"

namespace warmstone {
namespace {

uint64_t HashOf(std::string_view bytes, size_t at, size_t count, uint64_t seed = 0) {
  return Hash64(bytes.substr(at, count), seed);
}

void Apply(std::string& image, const Layout& layout, ImageEdit edit, ByteReader& script) {
  const uint32_t slot = script.Fixed<uint8_t>() % layout.slot_count();
  const size_t where = script.Fixed<uint16_t>();
  const size_t count = 1 + script.Fixed<uint8_t>() % 8;
  const auto word = script.Fixed<uint64_t>();
  const auto poke = [&](size_t at) { std::memcpy(&image[at], &word, count); };
  const size_t region_bytes = layout.region_bytes();
  const size_t begin = layout.SlotOffset(slot);
  const size_t end = begin + region_bytes;
  const size_t checkpoint = layout.CheckpointOffset(static_cast<int>(slot % 2));
  const auto page = [&image](size_t number) { return number * kPageBytes % image.size(); };
  switch (edit) {
    case ImageEdit::kScribble: return poke(end - 1 - where);
    case ImageEdit::kCopyPage:
      std::memmove(&image[page(where)], &image[page(word)], kPageBytes);
      return;
    case ImageEdit::kCopySlot:
      std::memmove(&image[begin], &image[layout.SlotOffset(word % layout.slot_count())],
                   region_bytes);
      return ResealRegion(image, end, slot, region_bytes);
    case ImageEdit::kForgeHeader: poke(where % 32); return ResealHeader(image);
    case ImageEdit::kForgeFooter:
      poke(end - kFooterBytes + where % 32);
      return ResealRegion(image, end, slot, region_bytes);
    case ImageEdit::kForgeSummary:
      poke(end - kFooterBytes - count - where % 512);
      return ResealRegion(image, end, slot, region_bytes);
    case ImageEdit::kForgeCheckpoint:
      poke(checkpoint + where % 512);
      return ResealCheckpoint(image, checkpoint);
    default:
      poke(begin + 4 + where % 64);
      return ResealEntry(image, begin, LoadFixed<uint64_t>(&image[end - kFooterBytes + 8]), 0);
  }
}

}  // namespace

void ResealHeader(std::string& bytes) { StoreFixed(&bytes[32], HashOf(bytes, 0, 32)); }

void ResealEntry(std::string& bytes, size_t at, uint64_t stamp, uint32_t offset) {
  ByteReader reader(std::string_view(bytes).substr(at + 4));
  const uint64_t key_bytes = reader.Varint() >> 2;
  reader.Bytes(key_bytes + reader.Varint());
  const size_t body_bytes = bytes.size() - reader.rest().size() - at - 4;
  StoreFixed(&bytes[at], static_cast<uint32_t>(HashOf(bytes, at + 4, body_bytes, stamp + offset)));
}

void ResealRegion(std::string& bytes, size_t end, uint32_t slot, uint32_t region_bytes) {
  const size_t footer = end - 48;
  const size_t summary_bytes = std::min<size_t>(LoadFixed<uint32_t>(&bytes[footer + 28]), footer);
  StoreFixed(&bytes[footer + 32], HashOf(bytes, footer - summary_bytes, summary_bytes));
  StoreFixed(&bytes[footer + 40], HashOf(bytes, footer, 40, uint64_t{slot} << 32 | region_bytes));
}

void ResealCheckpoint(std::string& bytes, size_t at) {
  StoreFixed(&bytes[at + 16], HashOf(bytes, at + 24, LoadFixed<uint64_t>(&bytes[at + 8])));
}

bool EditImage(std::string& image, std::string_view script) {
  const Layout layout = DecodeHeader(image).layout.value_or(Layout(image.size(), kMinRegionBytes));
  bool forged = false;
  for (ByteReader reader(script); reader.rest().size() >= kImageEditBytes;) {
    const auto edit =
        static_cast<ImageEdit>(reader.Fixed<uint8_t>() % static_cast<int>(ImageEdit::kCount));
    Apply(image, layout, edit, reader);
    forged = forged || edit >= ImageEdit::kForgeSummary;
  }
  return forged;
}

}  // namespace warmstone
