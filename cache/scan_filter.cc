#include "cache/scan_filter.h"

#include <algorithm>
#include <span>
#include <utility>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kSlotsPerExtent = 4;  // So sparse that a set is hardly ever full.
constexpr uint64_t kMaxSlots = uint64_t{1} << 22;
constexpr uint64_t kMaxWindow = uint64_t{1} << 30;

}  // namespace

ScanFilter::ScanFilter(uint64_t window_extents)
    : window_(static_cast<uint32_t>(std::min(window_extents, kMaxWindow))) {}

void ScanFilter::SetWindow(uint64_t window_extents) {
  const auto window = static_cast<uint32_t>(std::min(window_extents, kMaxWindow));
  const MutexLock lock(mutex_);
  if (std::exchange(window_, window) != window) slots_ = std::vector<Slot>();
}

bool ScanFilter::ShouldAdmit(const Sighting& sighting) {
  const auto fingerprint = std::max<uint32_t>(sighting.extent_hash & 0x7ffffff, 1);
  const uint32_t reader = sighting.reader & 0xf;

  const MutexLock lock(mutex_);
  if (slots_.empty()) slots_.resize(std::min(window_ * kSlotsPerExtent + kWays, kMaxSlots));
  ++now_;
  const size_t set = HashToRange(sighting.extent_hash, slots_.size() / kWays);
  Slot* vacant = nullptr;
  for (Slot& slot : std::span(slots_).subspan(set * kWays, kWays)) {
    const uint32_t distance = now_ - slot.seen_at;
    if (slot.fingerprint == 0 || distance > window_) {
      vacant = &slot;
    } else if (slot.fingerprint == fingerprint) {
      // A scan that repeats has its whole length behind it. One that is closer than that trails
      // another thread's, and both may be far too long.
      const bool trailing = slot.reader != reader && distance < sighting.position;
      const bool admit = !trailing || slot.followed != 0;
      slot = {.fingerprint = fingerprint, .reader = reader, .followed = 1, .seen_at = now_};
      return admit;
    }
  }
  // A full set keeps what it has: a scan too long for the filter then gains some on every pass.
  if (vacant != nullptr) {
    *vacant = {.fingerprint = fingerprint, .reader = reader, .followed = 0, .seen_at = now_};
  }
  return false;
}

void ScanFilter::NoteHits(uint64_t extents) {
  const MutexLock lock(mutex_);
  now_ += static_cast<uint32_t>(extents);
}

void ScanFilter::NoteRent(double reads_per_byte) {
  const MutexLock lock(mutex_);
  const double windows = (reads_per_byte - counted_rent_) * kScanBytesPerDiskRead;
  const auto extents = static_cast<uint32_t>(std::clamp(windows, 0.0, 1.0) * window_);
  now_ += extents;
  if (extents > 0 || windows < 0) counted_rent_ = reads_per_byte;
}

}  // namespace warmstone
