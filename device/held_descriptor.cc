#include "device/held_descriptor.h"

#include <fcntl.h>

#include <array>
#include <atomic>
#include <span>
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

constinit std::array<HeldSlot, 2048> held_slots;
constinit std::atomic<size_t> slots_ever_used = 0;

// Above the numbers that programs print to, or take by dup2() without asking whether they are free.
Descriptor MovedUp(Descriptor low) {
  constexpr int kFirstUnclaimed = 128;
  Descriptor high(::fcntl(low.get(), F_DUPFD_CLOEXEC, kFirstUnclaimed));
  return high.get() >= 0 ? std::move(high) : std::move(low);
}

}  // namespace

HeldDescriptor::HeldDescriptor(Descriptor descriptor)
    : descriptor_(MovedUp(std::move(descriptor))) {
  for (size_t index = 0; file_ && !slot_ && index < held_slots.size(); ++index) {
    HeldSlot& slot = held_slots[index];
    if (slot.taken.exchange(true)) continue;
    for (size_t used = slots_ever_used; used <= index;)
      slots_ever_used.compare_exchange_weak(used, index + 1);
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
  for (const HeldSlot& slot : std::span(held_slots).first(slots_ever_used)) {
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
