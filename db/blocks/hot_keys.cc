#include "db/blocks/hot_keys.h"

#include <algorithm>
#include <utility>

#include "cache/common/entry.h"

namespace warmstone {
namespace {

constexpr uint64_t kMaxTableBytes = 8 * kMiB;
constexpr uint8_t kMaxGets = 63;
// A set halves its counts after this many strangers, so that yesterday's keys make way.
constexpr uint32_t kMissesPerHalving = 128;

}  // namespace

// Where flash holds rows, most hot keys never get this far, and DRAM is better spent on their
// index.
uint64_t HotKeys::MemoryBytes(uint64_t flash_bytes, FlashMode mode) {
  const uint64_t beside_rows_bytes = std::max(flash_bytes / 2048, 128 * kKiB);
  return std::min(mode == FlashMode::kBlocks ? flash_bytes / 32 : beside_rows_bytes,
                  kMaxTableBytes);
}

HotKeys::HotKeys(uint64_t flash_bytes, FlashMode mode)
    : set_count_(MemoryBytes(flash_bytes, mode) / sizeof(Set) + 1) {}

HotKeys::Slot* HotKeys::Set::Find(uint64_t key_hash) {
  for (Slot& slot : slots) {
    if (slot.gets > 0 && slot.fingerprint == static_cast<uint16_t>(key_hash)) return &slot;
  }
  return nullptr;
}

HotKeys::Slot* HotKeys::Set::MakeRoom() {
  if (++misses % kMissesPerHalving == 0) {
    for (Slot& slot : slots) slot.gets /= 2;
  }
  // The search starts further on each time, so that equally cold keys leave in turn.
  Slot* coldest = &slots[misses % slots.size()];
  for (size_t i = 1; i < slots.size(); ++i) {
    Slot& slot = slots[(misses + i) % slots.size()];
    if (slot.gets < coldest->gets) coldest = &slot;
  }
  return coldest;
}

BlockAddress HotKeys::NoteGet(uint64_t key_hash, const BlockAddress& block) {
  std::call_once(allocated_, [&] {
    sets_.resize(set_count_);
    in_use_.store(true, std::memory_order_release);
  });
  const size_t index = SetIndex(key_hash);
  // A key so hot that threads meet here can spare a count.
  const std::unique_lock lock(MutexOf(index), std::try_to_lock);
  if (!lock.owns_lock()) return {};

  Slot* slot = sets_[index].Find(key_hash);
  if (slot == nullptr) {
    slot = sets_[index].MakeRoom();
    *slot = {.fingerprint = static_cast<uint16_t>(key_hash)};
  }
  if (slot->gets < kMaxGets) ++slot->gets;
  if (block.bytes > 0) {
    slot->file = block.file;
    slot->offset = block.offset;
    slot->bytes = block.bytes;
    slot->copied = false;
  }
  return {slot->file, slot->offset, slot->bytes};
}

bool HotKeys::TakeTurnToCopy(uint64_t key_hash) {
  if (empty()) return false;
  const size_t index = SetIndex(key_hash);
  const MutexLock lock(MutexOf(index));
  Slot* slot = sets_[index].Find(key_hash);
  return slot != nullptr && !std::exchange(slot->copied, true);
}

int HotKeys::Heat(uint64_t key_hash) {
  if (empty()) return 0;
  const size_t index = SetIndex(key_hash);
  const MutexLock lock(MutexOf(index));
  const Slot* slot = sets_[index].Find(key_hash);
  return slot == nullptr ? 0 : std::min(slot->gets - 1, kMaxHeat);
}

}  // namespace warmstone
