#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "db/refill/refill_host.h"
#include "util/clock.h"

namespace warmstone {

// One attempt at a refill: when it must end, and how it gives way to others. For one thread.
class RefillRun {
 public:
  enum class State {
    kGoing,
    kFlashFull,
    kInterrupted,  // By closing, or because the devices have failed. The next attempt goes on.
  };

  // It borrows `host` and `stop`. `generations` are of the devices that came empty.
  RefillRun(const RefillHost& host, const std::atomic<bool>& stop,
            std::vector<uint64_t> generations);

  State state() const { return stop_ ? State::kInterrupted : state_; }
  bool going() const { return state() == State::kGoing; }
  // Whether those devices began with more rows than a moment of Gets brings, as after an
  // interrupted attempt.
  bool resumes() const { return rows_at_start_ > listed_rows_ / 64; }
  void NoteListed(uint64_t blocks, uint64_t rows);

  // Calls `read`, if the run is going. If Gets and cursors have read the disk of late, it then
  // leaves the disk to them for four times as long.
  void ReadDisk(const std::function<void()>& read);

  enum class Outcome { kTaken, kUnwanted, kNoRoomYet };
  // Calls `offer` for an entry of that size, again and again while the write budget or the buffers
  // have no room.
  void Offer(size_t bytes, const std::function<Outcome()>& offer);
  uint64_t restored_entries() const { return restored_entries_; }

 private:
  uint64_t CountRows() const;
  uint64_t CountForegroundReads() const;
  void CheckRoom();
  void Nap(Duration time) const;

  const RefillHost& host_;
  const std::atomic<bool>& stop_;
  const std::vector<uint64_t> generations_;
  const uint64_t rows_at_start_ = CountRows();
  State state_ = State::kGoing;
  uint64_t foreground_reads_ = CountForegroundReads();
  uint64_t restored_bytes_ = 0;
  uint64_t unchecked_bytes_ = 0;
  uint64_t listed_rows_ = 0;
  uint64_t restored_entries_ = 0;
};

}  // namespace warmstone
