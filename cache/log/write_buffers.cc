#include "cache/log/write_buffers.h"

#include <algorithm>

#include "util/random.h"
#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

constexpr uint32_t kBuffersKeptForReinsertion = 2;

}  // namespace

uint32_t WriteBuffers::CountFor(uint32_t region_bytes) {
  constexpr uint64_t kLeast = kQueueCount + kBuffersKeptForReinsertion + 2;
  return static_cast<uint32_t>(std::max(4 * kMiB / region_bytes, kLeast));
}

WriteBuffers::WriteBuffers(Index& index, uint32_t region_bytes, std::function<void()> on_full)
    : index_(index),
      region_bytes_(region_bytes),
      max_buffers_(CountFor(region_bytes)),
      on_full_(std::move(on_full)) {}

void WriteBuffers::Start(uint32_t first_unused_region, uint64_t next_sequence,
                         uint64_t admitted_bytes) {
  const MutexLock lock(mutex_);
  for (auto end = static_cast<uint32_t>(index_.regions().size()); end > first_unused_region;
       --end) {
    free_regions_.push_back(end - 1);
  }
  next_sequence_ = next_sequence;
  admitted_bytes_ = admitted_bytes;
}

// The entry is linked before the lock goes, so a full region holds no entry that is not.
template <typename Link>
bool WriteBuffers::Append(Queue queue, const NewEntry& entry, bool reinsertion, const Link& link) {
  MutexLock lock(mutex_);
  Region*& region = filling_[static_cast<size_t>(queue)];
  std::optional<uint32_t> ordinal = region != nullptr ? region->Append(entry) : std::nullopt;
  const bool filled = region != nullptr && !ordinal;
  if (filled) {
    full_.push_back(region);
    if (reinsertion) ++filled_by_reinsertion_;
  }
  if (!ordinal) {
    region = OpenRegion(queue, max_buffers_ - (reinsertion ? 0 : kBuffersKeptForReinsertion));
    if (region != nullptr) ordinal = region->Append(entry);
  }
  if (ordinal) link(*region, *ordinal);
  lock.unlock();
  if (filled) on_full_();
  return ordinal.has_value();
}

bool WriteBuffers::Admit(Queue queue, const NewEntry& entry) {
  return Append(queue, entry, /*reinsertion=*/false, [&](Region& region, uint32_t ordinal) {
    index_.Insert(entry.hash, region, ordinal);
    admitted_bytes_ += SizeOfCode(EncodedSize(entry.stored));
  });
}

bool WriteBuffers::Reinsert(Queue queue, const NewEntry& entry, Region& from,
                            uint32_t from_ordinal) {
  return Append(queue, entry, /*reinsertion=*/true, [&](Region& region, uint32_t ordinal) {
    index_.Move(entry.hash, from, from_ordinal, region, ordinal);
  });
}

bool WriteBuffers::WaitForBuffer(Duration timeout) {
  MutexLock lock(mutex_);
  return buffer_freed_.wait_for(lock, timeout, [this] {
    return buffers_in_use_ < max_buffers_ - kBuffersKeptForReinsertion;
  });
}

Region* WriteBuffers::OldestFull() const {
  const MutexLock lock(mutex_);
  return full_.empty() ? nullptr : full_.front();
}

std::vector<Region*> WriteBuffers::Filling() const {
  const MutexLock lock(mutex_);
  std::vector<Region*> regions(filling_.begin(), filling_.end());
  std::erase(regions, nullptr);
  return regions;
}

size_t WriteBuffers::full_count() const {
  const MutexLock lock(mutex_);
  return full_.size();
}

uint64_t WriteBuffers::FirstSequenceWithoutSlot() const {
  const MutexLock lock(mutex_);
  uint64_t first = next_sequence_;
  const auto consider = [&first](const Region* region) {
    if (region != nullptr && !region->slot()) first = std::min(first, region->identity().sequence);
  };
  std::for_each(filling_.begin(), filling_.end(), consider);
  std::for_each(full_.begin(), full_.end(), consider);
  return first;
}

uint64_t WriteBuffers::filled_by_reinsertion() const {
  const MutexLock lock(mutex_);
  return filled_by_reinsertion_;
}

void WriteBuffers::CloseFilling() {
  const MutexLock lock(mutex_);
  for (Region*& region : filling_) {
    if (region != nullptr) full_.push_back(region);
    region = nullptr;
  }
}

void WriteBuffers::ReleaseOldestFull() {
  const MutexLock lock(mutex_);
  spare_buffers_.push_back(full_.front()->ReleaseBuffer());
  full_.pop_front();
  --buffers_in_use_;
  buffer_freed_.notify_all();
}

void WriteBuffers::Recycle(uint32_t region_number) {
  const MutexLock lock(mutex_);
  free_regions_.push_back(region_number);
}

uint64_t WriteBuffers::memory_bytes() const {
  const MutexLock lock(mutex_);
  return (buffers_in_use_ + spare_buffers_.size()) * region_bytes_;
}

Region* WriteBuffers::OpenRegion(Queue queue, uint32_t buffer_limit) {
  if (buffers_in_use_ >= buffer_limit || free_regions_.empty()) return nullptr;
  if (spare_buffers_.empty()) spare_buffers_.push_back(std::make_unique<char[]>(region_bytes_));
  Region& region = index_.region(free_regions_.back());
  region.Open({.stamp = UniqueId64(),
               .sequence = next_sequence_++,
               .queue = queue,
               .opened_at_bytes = admitted_bytes()},
              std::move(spare_buffers_.back()));
  free_regions_.pop_back();
  spare_buffers_.pop_back();
  ++buffers_in_use_;
  return &region;
}

}  // namespace warmstone
