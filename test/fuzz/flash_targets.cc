// The flash format: each decoder alone, and recovery of a whole device.
#include "cache/flash_cache.h"
#include "cache/format/checkpoint_format.h"
#include "cache/format/compression.h"
#include "cache/format/layout.h"
#include "cache/format/region_format.h"
#include "test/fuzz/flash_image.h"
#include "test/fuzz/fuzz_target.h"
#include "test/support/memory_device.h"
#include "test/support/scratch_directory.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kImageBytes = 4 * kMiB;
constexpr uint32_t kRegionBytes = 256 * kKiB;
constexpr uint64_t kStoredIds = 300;

bool FuzzHeader(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() >= 40) ResealHeader(bytes);
  const std::optional<Layout> layout = DecodeHeader(bytes).layout;
  if (!layout) return false;
  Expect(layout->slot_count() > 0 &&
             layout->CheckpointOffset(kCheckpointAreas) <= layout->size_bytes(),
         "a layout fits its device");
  return true;
}

bool FuzzEntry(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() >= 4) ResealEntry(bytes, 0, 7, 9);
  const std::optional<StoredEntry> entry = DecodeEntry(bytes, {7, 9});
  if (!entry) return false;
  Expect(entry->key.bytes.size() + entry->value.size() + 6 <= bytes.size(),
         "an entry lies in its bytes");
  std::string value;
  return !entry->compressed || DecompressValue(entry->value, value);
}

// The input is the end of a region.
bool FuzzSummary(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() < kFooterBytes) return false;
  ResealRegion(bytes, bytes.size(), 3, kRegionBytes);
  const size_t footer_at = bytes.size() - kFooterBytes;
  const auto footer = DecodeFooter(std::string_view(bytes).substr(footer_at), 3, kRegionBytes);
  if (!footer || footer->summary_bytes > footer_at) return false;
  const std::string summary =
      bytes.substr(footer_at - footer->summary_bytes, footer->summary_bytes);
  const auto records = DecodeSummary(summary, *footer, kRegionBytes);
  if (!records) return false;
  uint64_t used_bytes = kFooterBytes + summary.size();
  for (const SummaryRecord& record : *records) used_bytes += SizeOfCode(record.size);
  Expect(used_bytes <= kRegionBytes, "a summary's entries fit their region");
  return true;
}

bool FuzzCheckpoint(std::string_view input) {
  std::string bytes(input);
  if (bytes.size() >= 24) ResealCheckpoint(bytes, 0);
  const std::optional<Checkpoint> checkpoint = DecodeCheckpoint(bytes);
  if (!checkpoint) return false;
  for (const RegionStates& region : checkpoint->regions) {
    Expect(region.packed.size() * 4 >= region.count, "a checkpoint has a state for every entry");
  }
  return true;
}

// The cache, and the entries that the sound image holds.
class ImageCache {
 public:
  explicit ImageCache(std::string& image) {
    static const ScratchDirectory directory;
    FlashOptions options;
    options.devices = {{directory / "flash", kImageBytes}};
    options.admission = Admission::kAll;
    FlashEnvironment environment;
    environment.clock = &clock_;
    environment.io_timeout = std::chrono::minutes(1);
    environment.background_thread = false;
    environment.owner_caches_rows = true;
    environment.wrap_device = [&image](std::unique_ptr<Device> file, size_t) {
      return std::make_unique<MemoryDevice>(image, std::move(file));
    };
    auto opened = FlashCache::Open(options, environment);
    Expect(opened.ok(), "damaged flash opens");
    cache_ = *std::move(opened);
  }

  FlashCache* operator->() const { return cache_.get(); }

  bool Offer(uint64_t id, bool outdated = false) {
    const OfferOptions how{.priority = id % 50 == 0 ? Priority::kKeep : Priority::kNormal,
                           .skip_admission = id >= kStoredIds,
                           .compress = id % 5 == 0};
    const bool taken =
        cache_->Offer({KindOf(id), std::to_string(id)}, outdated ? "old" : ValueOf(id), how);
    cache_->RunBackgroundWork();
    return taken;
  }

  uint64_t CountHits(bool trusted) {
    uint64_t hits = 0;
    std::string value;
    for (uint64_t id = 0; id < kStoredIds; ++id) {
      if (!cache_->Lookup({KindOf(id), std::to_string(id)}, value)) continue;
      Expect(!trusted || value == ValueOf(id), "damage changes no answer");
      ++hits;
    }
    return hits;
  }

  static EntryKind KindOf(uint64_t id) { return id % 2 == 0 ? EntryKind::kRow : EntryKind::kBlock; }

 private:
  static std::string ValueOf(uint64_t id) {
    std::string value = std::to_string(id);
    value.resize(id < kStoredIds ? 8 + Mix64(id) % 28'000 : 40'000, static_cast<char>(id));
    return value;
  }

  ManualClock clock_;
  std::shared_ptr<FlashCache> cache_;
};

std::string SoundImage() {
  std::string image = EncodeHeader(Layout(kImageBytes, kRegionBytes));
  image.resize(kImageBytes);
  {
    ImageCache cache(image);
    for (uint64_t id = 0; id < kStoredIds; ++id) {
      if (ImageCache::KindOf(id) == EntryKind::kRow) cache.Offer(id, /*outdated=*/true);
      cache.Offer(id);
      if (id == kStoredIds / 2 || id == kStoredIds - 10)
        cache->TakeCheckpoint([] { return "tag"; });
    }
  }
  return image;
}

// The input is a script of edits. Whatever is recovered is read, and then evicted or moved.
bool FuzzRecovery(std::string_view input) {
  static const std::string sound = SoundImage();
  static std::string image;
  image = sound;
  const bool trusted = !EditImage(image, input.substr(0, 16 * kImageEditBytes));
  ImageCache cache(image);
  const uint64_t hits = cache.CountHits(trusted);
  for (uint64_t id = kStoredIds; id < kStoredIds + 32; ++id)
    Expect(cache.Offer(id), "caching goes on");
  Expect(cache->TakeCheckpoint([] { return "tag"; }), "checkpointing goes on");
  cache.CountHits(trusted);
  cache->EraseAllRows();
  const FlashStatistics statistics = cache->GetStatistics();
  Expect(statistics.rows == 0 && statistics.io_errors == 0, "the books are right");
  return hits > 0;
}

std::string EntrySeed(bool compress) {
  std::string value(200, 'v');
  if (compress) CompressValue(std::string(value), value);
  const StoredEntry entry{{EntryKind::kRow, "key"}, value, compress};
  std::string bytes(SizeOfCode(EncodedSize(entry)), '\0');
  EncodeEntry(entry, {}, bytes.data());
  return bytes;
}

std::string SummarySeed() {
  std::string bytes(20 + kFooterBytes, '\0');
  EncodeSummaryRecord({.hash = 1, .size = 100, .kind = EntryKind::kRow}, Queue::kProbation,
                      bytes.data());
  EncodeSummaryRecord({.hash = 2, .size = 3000, .group = 5}, Queue::kProbation, &bytes[8]);
  EncodeFooter({.entry_count = 2, .summary_bytes = 20}, 0, kRegionBytes, &bytes[20]);
  return bytes;
}

std::vector<std::string> RecoverySeeds() {
  std::vector<std::string> seeds;
  for (char edit = 0; edit < static_cast<char>(ImageEdit::kCount); ++edit) {
    if (edit == static_cast<char>(ImageEdit::kForgeHeader)) continue;  // It may leave nothing.
    for (const char where : {'\0', '\x18', '\x2d'}) {
      seeds.push_back({edit, 3, where, 2, 0, 7});
      seeds.back().resize(kImageEditBytes);
    }
  }
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> FlashTargets() {
  const Checkpoint checkpoint{.tag = "tag", .regions = {{1, 5, "ab"}, {2, 0, ""}}};
  return {
      {"flash_header", FuzzHeader, {EncodeHeader(Layout(kGiB, kMiB)).substr(0, 40)}},
      {"flash_entry", FuzzEntry, {EntrySeed(false), EntrySeed(true)}},
      {"flash_summary", FuzzSummary, {SummarySeed()}},
      {"flash_checkpoint", FuzzCheckpoint, {EncodeCheckpoint(checkpoint).substr(0, 100)}},
      {"flash_recovery", FuzzRecovery, RecoverySeeds(), 200},
  };
}

}  // namespace warmstone
