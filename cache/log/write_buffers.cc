#include "cache/log/write_buffers.h"

#include <algorithm>
#include <cassert>
#include <utility>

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

WriteBuffers::WriteBuffers(Index& index, const Recovered& recovered, uint32_t region_bytes,
                           uint64_t admitted_bytes, std::function<void()> on_full)
    : index_(index),
      region_bytes_(region_bytes),
      max_buffers_(CountFor(region_bytes)),
      on_full_(std::move(on_full)),
      admitted_bytes_(admitted_bytes),
      next_sequence_(recovered.next_region_sequence) {
  spare_buffers_.reserve(max_buffers_);  // So that taking one back cannot fail.
  for (size_t number = index.regions().size(); number-- > recovered.region_count;) {
    free_regions_.push_back(static_cast<uint32_t>(number));
  }
}

bool WriteBuffers::Append(Queue queue, const NewEntry& entry, Original original) {
  const bool copy = original.region != nullptr;
  MutexLock lock(mutex_);
  Region*& region = filling_[static_cast<size_t>(queue)];
  std::optional<uint32_t> ordinal = region != nullptr ? region->Append(entry) : std::nullopt;
  const bool filled = region != nullptr && !ordinal;
  if (filled) full_.push_back(std::exchange(region, nullptr));
  if (filled && copy) ++filled_by_reinsertion_;
  if (!ordinal) {
    region = OpenRegion(queue, max_buffers_ - (copy ? 0 : kBuffersKeptForReinsertion));
    if (region != nullptr) ordinal = region->Append(entry);
  }
  assert(BuffersInUse() + spare_buffers_.size() <= max_buffers_);
  // The entry is linked before the lock goes, so a full region holds no entry that is not.
  if (const uint32_t place = ordinal.value_or(0); ordinal && copy) {
    index_.Move(entry.hash, *original.region, original.ordinal, *region, place);
  } else if (ordinal) {
    index_.Insert(entry.hash, *region, place);
    admitted_bytes_ += SizeOfCode(EncodedSize(entry.stored));
  }
  lock.unlock();
  if (filled) on_full_();
  return ordinal.has_value();
}

bool WriteBuffers::WaitForBuffer(Duration timeout) {
  MutexLock lock(mutex_);
  return buffer_freed_.wait_for(lock, timeout, [this]() REQUIRES(mutex_) {
    return BuffersInUse() < max_buffers_ - kBuffersKeptForReinsertion;
  });
}

std::vector<Region*> WriteBuffers::Filling() const {
  const MutexLock lock(mutex_);
  std::vector<Region*> regions(filling_.begin(), filling_.end());
  std::erase(regions, nullptr);
  return regions;
}

uint64_t WriteBuffers::FirstSequenceWithoutSlot() const {
  const MutexLock lock(mutex_);
  uint64_t first = next_sequence_;
  const auto consider = [&first](const Region* region) {
    if (region != nullptr && !region->slot()) first = std::min(first, region->identity().sequence);
  };
  std::ranges::for_each(filling_, consider);
  std::ranges::for_each(full_, consider);
  return first;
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
  buffer_freed_.notify_all();
}

Region* WriteBuffers::OpenRegion(Queue queue, uint32_t buffer_limit) {
  if (BuffersInUse() >= buffer_limit || free_regions_.empty()) return nullptr;
  if (spare_buffers_.empty()) spare_buffers_.push_back(std::make_unique<char[]>(region_bytes_));
  Region& region = index_.region(free_regions_.back());
  region.Open({.stamp = UniqueId64(),
               .sequence = next_sequence_++,
               .queue = queue,
               .opened_at_bytes = admitted_bytes()},
              std::move(spare_buffers_.back()));
  free_regions_.pop_back();
  spare_buffers_.pop_back();
  return &region;
}

}  // namespace warmstone
