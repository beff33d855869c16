#include "cache/log/log_writer.h"

#include <algorithm>
#include <cassert>

namespace warmstone {
namespace {

// Lookups queue behind a write on the device, so a region goes in pieces.
constexpr uint32_t kWritePieceBytes = 256 * kKiB;
// This bounds how often a byte is written again for each new byte.
constexpr int kMaxFruitlessEvictions = 8;

}  // namespace

LogWriter::LogWriter(const OpenedVolumes& opened, const Recovered& recovered, Index& index,
                     WriteBuffers& buffers, const Services& services, uint32_t max_orphans)
    : volumes_(opened.volumes),
      index_(index),
      buffers_(buffers),
      services_(services),
      region_bytes_(opened.region_bytes),
      queues_(region_bytes_),
      free_slots_(volumes_, services.clock),
      evictor_(index, buffers, services, max_orphans) {
  for (uint32_t number = recovered.region_count; number-- > 0;) queues_.Add(index_.region(number));
  for (const SlotAddress address : recovered.free_slots) free_slots_.Add(address);
  assert(recovered.region_count + recovered.free_slots.size() == SlotCount(volumes_));
  assert(NoSlotHasTwoUses());
  Survey();
}

bool LogWriter::Step() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  return DoStep();
}

void LogWriter::Flush() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  DoFlush();
}

std::vector<Checkpoint> LogWriter::FlushAndTakeStates() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  DoFlush();
  assert(NoSlotHasTwoUses());  // One may have none, after a lack of memory.
  std::vector<Checkpoint> checkpoints(volumes_.size(),
                                      {.region_horizon = buffers_.FirstSequenceWithoutSlot()});
  for (const Region& region : index_.regions()) {
    if (const auto address = region.slot()) {
      checkpoints[address->volume].regions.push_back(region.WrittenStates());
    }
  }
  return checkpoints;
}

void LogWriter::KillAllRows() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  for (Region& region : index_.regions()) region.KillAll(EntryKind::kRow);
}

void LogWriter::Survey() {
  const MutexLock turn(AwaitTurn(), std::adopt_lock);
  has_free_slots_ = !free_slots_.empty();
  const uint64_t used_bytes = queues_.sizes().total() * region_bytes_;
  const uint64_t live_bytes = index_.live_bytes();
  const uint64_t change_bytes =
      std::max(live_bytes, surveyed_live_bytes_) - std::min(live_bytes, surveyed_live_bytes_);
  if (change_bytes <= used_bytes / 256) return;  // A survey visits every region.
  surveyed_live_bytes_ = live_bytes;
  has_garbage_ = queues_.ReclaimableBytes() > used_bytes / 16;
}

Mutex& LogWriter::AwaitTurn() {
  const MutexLock next(turnstile_);
  turn_.lock();
  return turn_;
}

bool LogWriter::DoStep() {
  if (Region* const region = buffers_.OldestFull()) {
    if (region->has_unwritten_entries() && !Advance(*region)) return false;
    if (region->has_unwritten_entries()) return true;
    buffers_.ReleaseOldestFull();
    queues_.Add(*region);
    return true;
  }
  if (!index_.crowded()) return false;
  if (queues_.sizes().total() > 0) return EvictOne(/*for_index=*/true);
  buffers_.CloseFilling();
  return buffers_.full_count() > 0;
}

void LogWriter::DoFlush() {
  // Enough for every buffer however hot the victims are, yet an end under a steady inflow.
  size_t steps = (buffers_.full_count() + kQueueCount) * (kMaxFruitlessEvictions + 2) * 4;
  // Finding a slot can evict, and so add to any queue: all slots first, then the writes.
  while (true) {
    while (steps > 0 && buffers_.full_count() > 0 && DoStep()) --steps;
    const std::vector<Region*> filling = buffers_.Filling();
    const auto without_slot =
        std::ranges::find_if(filling, [](const Region* region) { return !region->slot(); });
    if (steps == 0 || without_slot == filling.end() || !Advance(**without_slot)) break;
    --steps;
  }
  for (Region* const region : buffers_.Filling()) {
    const std::optional<SlotAddress> address = region->slot();
    if (address && region->has_unwritten_entries()) Write(*region, *address);
  }
}

// One move towards having the region on flash: free a slot, take one, or write.
bool LogWriter::Advance(Region& region) {
  if (const std::optional<SlotAddress> address = region.slot()) return Write(region, *address);
  const std::optional<SlotAddress> address = free_slots_.Take();
  if (!address) return EvictOne(/*for_index=*/false);
  has_free_slots_ = !free_slots_.empty();
  region.AssignSlot(address);
  return true;
}

// True also after a failure, which leaves the region looking for another slot.
bool LogWriter::Write(Region& region, SlotAddress address) {
  Volume& volume = *volumes_[address.volume];
  if (!volume.writable()) {
    region.AssignSlot(std::nullopt);
    free_slots_.Add(address);
    return true;
  }
  const PendingWrite write = region.PrepareWrite();
  const uint64_t metadata_bytes = write.total_bytes - write.entry_bytes;
  if (!services_.budget.ReserveForMetadata(metadata_bytes)) return false;
  for (const PendingWrite::Range& range : write.pages) {
    for (uint32_t offset = range.begin; offset < range.end; offset += kWritePieceBytes) {
      piece_.resize(std::min(kWritePieceBytes, range.end - offset));
      region.CopyOut(offset, piece_);
      if (volume.Write(volume.layout().SlotOffset(address.slot) + offset, piece_)) continue;
      services_.budget.Settle(metadata_bytes);
      services_.budget.CountUnreserved(write.entry_bytes);
      region.AssignSlot(std::nullopt);
      free_slots_.AddSuspect(address);
      return true;
    }
  }
  services_.budget.Settle(write.total_bytes);
  region.FinishWrite(write);
  return true;
}

bool LogWriter::EvictOne(bool for_index) {
  const std::optional<Victim> victim = queues_.TakeVictim(
      {.index_memory = for_index,
       .stalled = fruitless_evictions_ >= kMaxFruitlessEvictions,
       .usable = [&](uint32_t volume) { return for_index || volumes_[volume]->writable(); }});
  if (!victim) return false;
  const uint64_t filled_before = buffers_.filled_by_reinsertion();
  evictor_.Evict(*victim, *volumes_[victim->address.volume]);
  const bool fruitless = buffers_.filled_by_reinsertion() > filled_before;
  fruitless_evictions_ = fruitless ? fruitless_evictions_ + 1 : 0;
  free_slots_.Add(victim->address);
  if (for_index) has_free_slots_ = true;
  return true;
}

bool LogWriter::NoSlotHasTwoUses() const {
  std::vector<SlotAddress> slots = free_slots_.All();
  for (const Region& region : index_.regions()) {
    if (const auto address = region.slot()) slots.push_back(*address);
  }
  std::sort(slots.begin(), slots.end());
  return std::adjacent_find(slots.begin(), slots.end()) == slots.end();
}

}  // namespace warmstone
