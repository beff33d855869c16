#include "cache/log/log_writer.h"

#include <algorithm>

namespace warmstone {
namespace {

// Lookups queue behind a write on the device, so a region goes in pieces.
constexpr uint32_t kWritePieceBytes = 256 * kKiB;
// This bounds how often a byte is written again for each new byte.
constexpr int kMaxFruitlessEvictions = 8;

}  // namespace

LogWriter::LogWriter(const Volumes& volumes, Index& index, WriteBuffers& buffers,
                     const Services& services, uint32_t region_bytes, uint32_t max_orphans)
    : volumes_(volumes),
      index_(index),
      buffers_(buffers),
      services_(services),
      region_bytes_(region_bytes),
      queues_(region_bytes),
      free_slots_(volumes, services.clock),
      evictor_(index, buffers, services, max_orphans) {}

void LogWriter::Start(const Recovered& recovered) {
  for (uint32_t number = recovered.region_count; number-- > 0;) queues_.Add(index_.region(number));
  for (const SlotAddress address : recovered.free_slots) free_slots_.Add(address);
  has_free_slots_ = !free_slots_.empty();
  Survey();
}

bool LogWriter::Step() {
  const MutexLock turn = TakeTurn();
  return DoStep();
}

void LogWriter::Flush() {
  const MutexLock turn = TakeTurn();
  DoFlush();
}

std::vector<Checkpoint> LogWriter::FlushAndTakeStates() {
  const MutexLock turn = TakeTurn();
  DoFlush();
  std::vector<Checkpoint> checkpoints(volumes_.size(),
                                      {.region_horizon = buffers_.FirstSequenceWithoutSlot()});
  for (const Region& region : index_.regions()) {
    if (const auto address = region.slot()) {
      checkpoints[address->volume].regions.push_back(region.WrittenStates());
    }
  }
  return checkpoints;
}

void LogWriter::WhileIdle(const std::function<void()>& action) {
  const MutexLock turn = TakeTurn();
  action();
}

void LogWriter::Survey() {
  const MutexLock turn = TakeTurn();
  has_free_slots_ = !free_slots_.empty();
  const uint64_t used_bytes = queues_.size() * region_bytes_;
  const uint64_t live_bytes = index_.live_bytes();
  const uint64_t change_bytes =
      std::max(live_bytes, surveyed_live_bytes_) - std::min(live_bytes, surveyed_live_bytes_);
  if (change_bytes <= used_bytes / 256) return;  // A survey visits every region.
  surveyed_live_bytes_ = live_bytes;
  has_garbage_ = queues_.ReclaimableBytes() > used_bytes / 16;
}

// The analysis does not follow a lock out of the function that takes it.
MutexLock LogWriter::TakeTurn() NO_THREAD_SAFETY_ANALYSIS {
  const MutexLock next(turnstile_);
  return MutexLock(turn_);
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
  if (queues_.size() > 0) return EvictOne(/*for_index=*/true);
  buffers_.CloseFilling();
  return buffers_.full_count() > 0;
}

void LogWriter::DoFlush() {
  // Enough for every buffer however hot the victims are, yet an end under a steady inflow.
  size_t steps = (buffers_.full_count() + kQueueCount) * (kMaxFruitlessEvictions + 2) * 4;
  const auto drain = [&] {
    while (steps > 0 && buffers_.full_count() > 0 && DoStep()) --steps;
  };
  // Finding a slot can evict, and so add to any queue: all slots first, then the writes.
  const auto without_slot = [this]() -> Region* {
    const std::vector<Region*> filling = buffers_.Filling();
    const auto found = std::find_if(filling.begin(), filling.end(),
                                    [](const Region* region) { return !region->slot(); });
    return found == filling.end() ? nullptr : *found;
  };
  for (drain(); steps > 0; drain()) {
    Region* const region = without_slot();
    if (region == nullptr || !Advance(*region)) break;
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
  const SlotAddress address = victim->region->slot().value_or(SlotAddress{});
  const uint64_t filled_before = buffers_.filled_by_reinsertion();
  evictor_.Evict(*victim, *volumes_[address.volume], address.slot);
  const bool fruitless = buffers_.filled_by_reinsertion() > filled_before;
  fruitless_evictions_ = fruitless ? fruitless_evictions_ + 1 : 0;
  free_slots_.Add(address);
  if (for_index) has_free_slots_ = true;
  return true;
}

}  // namespace warmstone
