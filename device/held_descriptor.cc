#include "device/held_descriptor.h"

#include <array>
#include <atomic>
#include <utility>

namespace warmstone {
namespace {

// It has no lock, and so its file is copied in parts.
struct HeldSlot {
  std::atomic<bool> taken = false;
  std::atomic<int> number = -1;
  std::atomic<dev_t> device = 0;
  std::atomic<ino_t> inode = 0;
};

constinit std::array<HeldSlot, 64> held_slots;

}  // namespace

HeldDescriptor::HeldDescriptor(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
  for (size_t index = 0; file_ && !slot_ && index < held_slots.size(); ++index) {
    HeldSlot& slot = held_slots[index];
    if (slot.taken.exchange(true)) continue;
    slot.device = file_->device;
    slot.inode = file_->inode;
    slot.number = get();
    slot_ = index;
  }
}

HeldDescriptor::~HeldDescriptor() {
  if (slot_) {
    held_slots[*slot_].number = -1;
    held_slots[*slot_].taken = false;
  }
  if (!IsIntact()) descriptor_.Release();
}

std::optional<unsigned> HeldDescriptor::Lowest(unsigned first, unsigned last) {
  std::optional<unsigned> lowest;
  for (const HeldSlot& slot : held_slots) {
    const int number = slot.number;
    if (std::cmp_greater_equal(number, first) &&
        std::cmp_less_equal(number, lowest.value_or(last)) &&
        FileId::Of(number) == FileId{slot.device, slot.inode}) {
      lowest = number;
    }
  }
  return lowest;
}

}  // namespace warmstone
