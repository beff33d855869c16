#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>

#include "util/clock.h"
#include "util/mutex.h"

namespace warmstone {

// Keeps flash writes within a rate over any minute. Bytes are reserved before they enter a buffer
// and settled once written. A reservation is granted only if it, all open ones and the last
// minute's writes fit a minute's budget, so the bound holds however late they are written.
//
// Within that bound new entries are paced by a token bucket, whose level is a price: the emptier it
// is, the more an entry must be worth. Safe from many threads.
class WriteBudget {
 public:
  // 0 means unlimited.
  WriteBudget(uint64_t bytes_per_second, const Clock& clock);

  uint64_t bytes_per_second() const { return static_cast<uint64_t>(bytes_per_second_); }
  // A lower rate finds the same share of its minute used. It forgets the open reservations, which
  // might never fit it; their bytes still count when they are written.
  void SetRate(uint64_t bytes_per_second);

  // Whether a new entry may join. `worth` is recent reads per typical entry's bytes.
  bool Admits(uint64_t bytes, int worth);
  // Entries come in bursts, a page or a region at a time, and may leave the bucket in debt.
  bool ReserveForEntries(uint64_t bytes) { return Reserve(bytes, Use::kEntries, kAnyLevel); }
  bool CouldSpare(uint64_t bytes) {
    const bool fits = ReserveForEntries(bytes);
    if (fits) Release(bytes);
    return fits;
  }
  // Padding, the index log and checkpoints, for which the others leave a share.
  bool ReserveForMetadata(uint64_t bytes) { return Reserve(bytes, Use::kMetadata, kAnyLevel); }
  // Entries leave this much more of every minute, up to half of it, so that a checkpoint always
  // fits.
  void SetAside(uint64_t bytes, uint64_t instead_of_bytes) {
    const MutexLock lock(mutex_);
    wanted_aside_bytes_ += bytes - instead_of_bytes;
  }

  // The reserved bytes were written, or were not needed.
  void Settle(uint64_t bytes) { Book(bytes, bytes); }
  void Release(uint64_t bytes) { Book(0, bytes); }
  // Bytes that were written with no reservation of their own, as by a write that must be retried.
  void CountUnreserved(uint64_t bytes) { Book(bytes, 0); }

  // How long the budget takes to provide so many bytes.
  Duration TimeFor(uint64_t bytes) const;

 private:
  // A minute reaches into 61 whole seconds.
  static constexpr size_t kSeconds = 61;
  static constexpr double kAnyLevel = std::numeric_limits<double>::lowest();

  enum class Use { kEntries, kMetadata };

  bool Reserve(uint64_t bytes, Use use, double least_tokens);
  void Book(uint64_t written_bytes, uint64_t released_bytes);
  void Advance() REQUIRES(mutex_);
  double SetAsideBytes() const REQUIRES(mutex_);

  std::atomic<double> bytes_per_second_;  // Changed under the lock.
  const Clock& clock_;

  Mutex mutex_;
  TimePoint advanced_at_ GUARDED_BY(mutex_);
  double tokens_ GUARDED_BY(mutex_);
  uint64_t wanted_aside_bytes_ GUARDED_BY(mutex_) = 0;
  uint64_t reserved_bytes_ GUARDED_BY(mutex_) = 0;
  uint64_t minute_bytes_ GUARDED_BY(mutex_) = 0;
  std::array<uint64_t, kSeconds> second_bytes_ GUARDED_BY(mutex_){};
};

}  // namespace warmstone
