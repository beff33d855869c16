#include "cache/regions/write_buffers.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "util/random.h"

namespace warmstone {
namespace {

constexpr uint32_t kBuffersKeptForCopies = 2;

}  // namespace

uint32_t WriteBuffers::CountFor(uint32_t region_bytes) {
  constexpr uint64_t kLeast = kQueueCount + kBuffersKeptForCopies + 2;
  return static_cast<uint32_t>(std::max(4 * kMiB / region_bytes, kLeast));
}

WriteBuffers::WriteBuffers(Regions& regions, WriteBudget& budget, std::function<void()> on_full)
    : regions_(regions),
      budget_(budget),
      max_buffers_(CountFor(regions.region_bytes())),
      on_full_(std::move(on_full)) {
  // So that handing one on cannot fail.
  spare_.reserve(max_buffers_);
  full_.reserve(max_buffers_);
}

Uptake WriteBuffers::Append(Queue queue, const Item& item, Origin origin, Location& location) {
  const uint32_t bytes = SizeOfCode(item.size());
  const bool copy = origin == Origin::kCopy;
  if (!budget_.ReserveForEntries(bytes)) return Uptake::kNoBudget;
  MutexLock lock(mutex_);
  WriteBuffer*& buffer = filling_[static_cast<size_t>(queue)];
  const bool filled = buffer != nullptr && buffer->filled_bytes + bytes > regions_.region_bytes();
  if (filled) full_.push_back(std::exchange(buffer, nullptr));
  if (filled && copy) ++filled_by_copies_;
  if (buffer == nullptr)
    buffer = OpenRegion(queue, max_buffers_ - (copy ? 0 : kBuffersKeptForCopies));
  const bool taken = buffer != nullptr;
  if (taken) {
    const uint32_t offset = buffer->filled_bytes;
    assert(offset + bytes <= regions_.region_bytes());
    EncodeItem(item, {regions_[buffer->region].stamp, offset}, &buffer->bytes[offset]);
    location = regions_.LocationOf(buffer->region, offset, item.size());
    regions_.Hold(location);
    buffer->filled_bytes = offset + bytes;
  }
  lock.unlock();
  if (filled) on_full_();
  if (!taken) budget_.Release(bytes);
  return taken ? Uptake::kTaken : Uptake::kNoRoom;
}

bool WriteBuffers::WaitForBuffer(Duration timeout) {
  MutexLock lock(mutex_);
  return buffer_freed_.wait_for(lock, timeout, [this]() REQUIRES(mutex_) {
    return BuffersInUse() < max_buffers_ - kBuffersKeptForCopies && !free_regions_.empty();
  });
}

uint64_t WriteBuffers::memory_bytes() const {
  const MutexLock lock(mutex_);
  return all_.size() * regions_.region_bytes();
}

std::vector<WriteBuffer*> WriteBuffers::Full() const {
  const MutexLock lock(mutex_);
  return full_;
}

std::vector<WriteBuffer*> WriteBuffers::Filling() const {
  const MutexLock lock(mutex_);
  std::vector<WriteBuffer*> buffers(filling_.begin(), filling_.end());
  std::erase(buffers, nullptr);
  return buffers;
}

void WriteBuffers::CloseFilling() {
  const MutexLock lock(mutex_);
  for (WriteBuffer*& buffer : filling_) {
    if (buffer != nullptr) full_.push_back(std::exchange(buffer, nullptr));
  }
}

void WriteBuffers::ReleaseOldestFull() {
  const MutexLock lock(mutex_);
  WriteBuffer* const buffer = full_.front();
  const MutexLock no_reader(buffer->mutex);
  regions_[buffer->region].buffer = nullptr;
  full_.erase(full_.begin());
  spare_.push_back(buffer);
  buffer_freed_.notify_all();
}

void WriteBuffers::Recycle(uint32_t region_number) {
  Region& region = regions_[region_number];
  assert(region.slot == kNoSlot && !region.queued);
  region.stamp = 0;
  region.lost = false;
  // These are 0 already, unless a lack of memory has left an item half booked.
  region.items = region.live_bytes = region.hot_bytes = 0;
  const MutexLock lock(mutex_);
  free_regions_.push_back(region_number);
  if (free_regions_.size() == 1) buffer_freed_.notify_all();
}

uint64_t WriteBuffers::UnchargedBytes() const {
  const MutexLock lock(mutex_);
  uint64_t bytes = 0;
  for (const WriteBuffer& buffer : all_) bytes += buffer.filled_bytes - buffer.charged_bytes;
  return bytes;
}

uint64_t WriteBuffers::next_sequence() const {
  const MutexLock lock(mutex_);
  return next_sequence_;
}

void WriteBuffers::set_next_sequence(uint64_t sequence) {
  const MutexLock lock(mutex_);
  next_sequence_ = sequence;
}

uint64_t WriteBuffers::filled_by_copies() const {
  const MutexLock lock(mutex_);
  return filled_by_copies_;
}

WriteBuffer* WriteBuffers::OpenRegion(Queue queue, uint32_t buffer_limit) {
  if (BuffersInUse() >= buffer_limit || free_regions_.empty()) return nullptr;
  if (spare_.empty()) spare_.push_back(&all_.emplace_back(regions_.region_bytes()));
  WriteBuffer* const buffer = spare_.back();
  spare_.pop_back();
  buffer->region = free_regions_.front();
  free_regions_.pop_front();
  buffer->sequence = next_sequence_++;
  buffer->filled_bytes = buffer->charged_bytes = kRegionHeaderBytes;
  buffer->written_bytes = 0;
  Region& region = regions_[buffer->region];
  region.stamp = std::max(static_cast<uint32_t>(UniqueId64()), 1U);
  region.queue = queue;
  region.buffer = buffer;
  return buffer;
}

}  // namespace warmstone
