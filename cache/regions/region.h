// What DRAM knows of the regions of one device, and how an item in one is named and read.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cache/format/region_format.h"
#include "cache/volume/volume.h"
#include "util/lazy_array.h"
#include "util/mutex.h"

namespace warmstone {

inline constexpr uint32_t kNoSlot = UINT32_MAX;

// The bytes of a region that is being filled, or waits to be written. They only grow.
struct WriteBuffer {
  explicit WriteBuffer(uint32_t region_bytes) : bytes(std::make_unique<char[]>(region_bytes)) {}

  const std::unique_ptr<char[]> bytes;
  Mutex mutex;  // Held to read an item, and to take the buffer from its region.
  uint32_t region = 0;
  uint64_t sequence = 0;
  std::atomic<uint32_t> filled_bytes = 0;
  // These are the writer's.
  uint32_t written_bytes = 0;
  uint32_t charged_bytes = 0;  // Written, to whichever slot.
};

// A region gets a slot on flash only when it is first written, so no flash stands empty waiting for
// one. It is not used again while the index has an item in it.
struct Region {
  static constexpr uint32_t kNone = UINT32_MAX;

  std::atomic<WriteBuffer*> buffer = nullptr;
  std::atomic<uint32_t> stamp = 0;  // 0 while it is not in use.
  std::atomic<uint32_t> slot = kNoSlot;
  std::atomic<uint32_t> items = 0;  // Those that the index has.
  // Of live entries, and of those that have a credit.
  std::atomic<uint32_t> live_bytes = 0;
  std::atomic<uint32_t> hot_bytes = 0;
  // What items of the size of its first can fill. The rest is no garbage.
  std::atomic<uint32_t> usable_bytes = 0;
  std::atomic<Queue> queue = Queue::kMain;
  std::atomic<bool> in_tail = false;  // Among the oldest of its queue.
  std::atomic<bool> lost = false;     // Its items cannot be read.

  // These are for Queues alone.
  bool queued = false;
  uint32_t older = kNone;
  uint32_t newer = kNone;
  uint32_t queued_as = 0;
};

// Where an item lies, and a small count that is its holder's, in eight bytes. Zeros are no item.
class Location {
 public:
  static constexpr uint32_t kMaxCount = 63;

  Location() = default;
  // The address counts through the regions by their numbers.
  Location(uint64_t address, SizeCode size, uint32_t count)
      : word_(std::bit_cast<Word>((address << kSizeCodeBits | size) << kCountBits | count)) {}

  explicit operator bool() const { return size() != 0; }
  uint64_t address() const { return word() >> (kSizeCodeBits + kCountBits); }
  SizeCode size() const { return word() >> kCountBits & ((1 << kSizeCodeBits) - 1); }
  uint32_t bytes() const { return SizeOfCode(size()); }
  uint32_t count() const { return word() & kMaxCount; }
  Location WithCount(uint32_t count) const { return {address(), size(), count}; }

 private:
  using Word = std::array<uint32_t, 2>;  // So that it packs beside smaller fields.
  static constexpr int kCountBits = 6;

  uint64_t word() const { return std::bit_cast<uint64_t>(word_); }

  Word word_{};
};

// An item as it was when it was looked up. Its region may have been used again since.
struct Sighting {
  Location location;
  uint32_t stamp = 0;
  Queue queue = Queue::kMain;
  bool in_tail = false;
};

// Safe from many threads.
class Regions {
 public:
  static constexpr size_t kSavedLocationBytes = sizeof(Location) + sizeof(uint32_t);

  // The first regions have the numbers of the slots that they were found in.
  Regions(Volume& volume, uint32_t count)
      : volume_(volume), offset_bits_(std::countr_zero(region_bytes())), regions_(count) {}

  uint32_t count() const { return static_cast<uint32_t>(regions_.size()); }
  uint32_t region_bytes() const { return volume_.layout().region_bytes(); }
  uint64_t capacity_bytes() const { return volume_.layout().capacity_bytes(); }
  uint64_t memory_bytes() const { return regions_.memory_bytes(); }
  Region& operator[](uint32_t number) { return regions_[number]; }
  Region& Of(Location location) { return regions_[location.address() >> offset_bits_]; }
  uint32_t OffsetOf(Location location) const { return location.address() & (region_bytes() - 1); }
  Location LocationOf(uint32_t region, uint32_t offset, SizeCode size) const {
    return {uint64_t{region} << offset_bits_ | offset, size, 0};
  }

  // The index calls these as it takes an item and lets it go.
  void Hold(Location location);
  void Release(Location location) { --Of(location).items; }
  void AddLive(Location location, int64_t live_bytes, int64_t hot_bytes);

  // While the item is held. Nothing if its region is lost.
  std::optional<Sighting> Sight(Location location);
  bool IsCurrent(const Sighting& sighting, Location held) {
    return held && held.address() == sighting.location.address() &&
           Of(held).stamp == sighting.stamp;
  }
  // Sizes `bytes` for the item. Fills them if it is still in DRAM, and otherwise returns the read
  // that will. Either way they may turn out to be damaged, or of a later region.
  std::optional<ReadRequest> PrepareRead(const Sighting& sighting, std::string& bytes);
  std::optional<Item> Decode(const Sighting& sighting, std::string_view bytes) const {
    return DecodeItem(bytes, {sighting.stamp, OffsetOf(sighting.location)});
  }

  // For the writer, which makes the index log. Only an item that is on flash can be saved there.
  bool IsOnFlash(Location location);
  void AppendSaved(std::string& record, Location location);
  // No item if it lies past the device, or another region is known to be in its slot.
  Location TakeSaved(ByteReader& record);
  // Loading visits the regions at random, and would otherwise wait for each to come from DRAM.
  void PrefetchSaved(const char* saved) const {
    const uint64_t slot =
        std::bit_cast<Location>(LoadFixed<uint64_t>(saved)).address() >> offset_bits_;
    if (slot < count()) __builtin_prefetch(regions_.Find(slot), /*rw=*/1);
  }

 private:
  Volume& volume_;
  const int offset_bits_;
  LazyArray<Region, 64> regions_;
};

}  // namespace warmstone
