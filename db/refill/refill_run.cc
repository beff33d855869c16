#include "db/refill/refill_run.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace warmstone {
namespace {

constexpr int kRestsPerBusyRead = 4;
constexpr uint64_t kBytesBetweenRoomChecks = 16 * kKiB;
constexpr Duration kShortestRefillNap = std::chrono::microseconds(250);
constexpr Duration kLongestRefillNap = std::chrono::milliseconds(16);
// A write budget that has had no room for an entry for over a minute never will.
constexpr Duration kLongestWaitForEntry = std::chrono::seconds(90);

}  // namespace

RefillRun::RefillRun(const RefillHost& host, const std::atomic<bool>& stop,
                     std::vector<uint64_t> generations)
    : host_(host), stop_(stop), generations_(std::move(generations)) {
  CheckRoom();
}

void RefillRun::NoteListed(uint64_t blocks, uint64_t rows) {
  listed_rows_ += rows;
  host_.flash().refill_progress().listed_entries += blocks + rows;
}

void RefillRun::ReadDisk(const std::function<void()>& read) {
  if (!going()) return;
  const TimePoint start = SystemClock().Now();
  read();
  const Duration time = SystemClock().Now() - start;
  const uint64_t reads = CountForegroundReads();
  if (std::exchange(foreground_reads_, reads) != reads) Nap(time * kRestsPerBusyRead);
  CheckRoom();
}

void RefillRun::Offer(size_t bytes, const std::function<Outcome()>& offer) {
  Duration nap = kShortestRefillNap;
  for (Duration waited{}; going() && waited < kLongestWaitForEntry; waited += nap) {
    const Outcome outcome = offer();
    if (outcome == Outcome::kUnwanted) return;
    if (outcome == Outcome::kTaken) {
      ++restored_entries_;
      ++host_.flash().refill_progress().restored_entries;
      restored_bytes_ += bytes;
      unchecked_bytes_ += bytes;
      if (unchecked_bytes_ >= kBytesBetweenRoomChecks) CheckRoom();
      return;
    }
    nap = std::min(nap * 2, kLongestRefillNap);
    Nap(nap);
    CheckRoom();
  }
}

uint64_t RefillRun::CountRows() const {
  uint64_t rows = 0;
  for (const DeviceCensus& device : host_.flash().Census()) {
    if (std::ranges::count(generations_, device.generation) > 0) rows += device.rows;
  }
  return rows;
}

uint64_t RefillRun::CountForegroundReads() const {
  const DiskStatistics disk = host_.blocks.disk->meter().ReadDisk();
  return disk.reads - disk.background_reads;
}

// Misses may have filled the flash meanwhile, with what was read once. That has to make way.
void RefillRun::CheckRoom() {
  unchecked_bytes_ = 0;
  if (state_ != State::kGoing) return;
  uint64_t capacity_bytes = 0;
  bool has_room = false;
  for (const DeviceCensus& device : host_.flash().Census()) {
    if (!device.working) continue;
    // Entries in write buffers have no slot yet, so the flash counts as full a little early.
    has_room |= device.has_room && device.used_bytes < device.capacity_bytes / 64 * 63;
    if (std::ranges::count(generations_, device.generation) > 0)
      capacity_bytes += device.capacity_bytes;
  }
  if (has_room || restored_bytes_ < capacity_bytes / 8 * 7) return;
  state_ = capacity_bytes > 0 ? State::kFlashFull : State::kInterrupted;
}

void RefillRun::Nap(Duration time) const {
  for (; time > Duration() && !stop_; time -= kLongestRefillNap) {
    std::this_thread::sleep_for(std::min(time, kLongestRefillNap));
  }
}

}  // namespace warmstone
