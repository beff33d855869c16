#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cache/format/layout.h"
#include "device/file_io.h"
#include "util/mutex.h"

namespace warmstone {

// A test device of any size, which keeps in DRAM only what recovery reads: the header, the
// checkpoints, the regions' headers and the index log. An item reads back sound but blank, so a
// lookup does all its work and then misses, and nothing is dropped as damaged. What it keeps adds
// nothing to the process's resident memory after it has been made. Safe from many threads.
class SkeletonFlash {
 public:
  // Also puts a sparse file in the empty `directory`, for the cache to open and lock.
  static Result<std::unique_ptr<SkeletonFlash>> Make(const std::string& directory,
                                                     uint64_t size_bytes);

  // For FlashEnvironment::wrap_device. This outlives the device.
  std::unique_ptr<Device> InPlaceOf(std::unique_ptr<Device> file);

  uint64_t size_bytes() const { return layout_.size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into);
  Status Write(uint64_t offset, std::string_view bytes);

 private:
  struct Slot {
    uint32_t stamp = 0;  // Of the region in it, or 0 if there is none.
    std::array<char, kRegionHeaderBytes> header{};
  };

  SkeletonFlash(const Layout& layout, Descriptor kept)
      : layout_(layout), kept_(std::move(kept)), slots_(layout.slot_count()) {}

  uint32_t SlotAt(uint64_t offset) const {
    return static_cast<uint32_t>((offset - layout_.SlotOffset(0)) / layout_.region_bytes());
  }
  // Zeros if `offset` lies before the slots.
  Slot Describe(uint64_t offset) const;
  Status NoteFirstWrite(uint32_t slot, std::string_view bytes);

  const Layout layout_;
  const Descriptor kept_;  // A sparse file in memory, with all but the regions.
  mutable Mutex mutex_;
  std::vector<Slot> slots_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
