// Reads through io_uring, the one way to stop waiting for a read without giving it a thread.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "device/device.h"
#include "util/clock.h"
#include "util/mutex.h"

namespace warmstone {

// The arguments and outcome of one pread(). Left uninitialised, so that an array of them is free.
struct RawRead {
  uint64_t offset;
  char* into;
  size_t bytes;
  // The bytes read, or minus an errno.
  int64_t result;
};

// A ring with a buffer of its own, so that a read can be abandoned. For one thread at a time.
class ReadRing {
 public:
  static constexpr size_t kMostReads = 64;
  static constexpr size_t kBufferBytes = size_t{256} << 10;

  // Null where the build, the kernel or a limit on resources rules io_uring out.
  static std::unique_ptr<ReadRing> Create();
  // Requires !busy().
  ~ReadRing();

  std::span<char> buffer() const { return buffer_.span(); }

  // Submits up to kMostReads reads into buffer() at once, and sets their results. Returns false,
  // and stays busy, if they have not all ended by `deadline`.
  bool Read(int descriptor, std::span<RawRead> reads, TimePoint deadline);

  // Whether the kernel may still write to the buffer.
  bool busy() const { return in_flight_ > 0; }
  // Notes, without waiting, which abandoned reads have ended.
  void Poll();

 private:
  struct Queues;

  explicit ReadRing(std::unique_ptr<Queues> queues);
  void Collect(std::span<RawRead> reads);

  AlignedBuffer buffer_{kBufferBytes};
  std::unique_ptr<Queues> queues_;
  size_t in_flight_ = 0;
};

// The rings of one device, made as they are needed. Safe from many threads.
class ReadRingPool {
 public:
  static constexpr size_t kMostRings = 64;

  // Null where ReadRing::Create() is, or while the process holds too many abandoned rings.
  static std::unique_ptr<ReadRingPool> Create();
  // Never waits. A busy ring is set aside, and freed by a later Create() once its reads have ended.
  ~ReadRingPool();

  // Threads get their turn in order. Null at `deadline`, and at once while a ring is stuck.
  std::unique_ptr<ReadRing> Take(TimePoint deadline);
  // A ring that comes back busy is stuck until its reads end.
  void Return(std::unique_ptr<ReadRing> ring);

 private:
  struct Waiter {
    std::condition_variable wake;
    bool answered = false;
    std::unique_ptr<ReadRing> ring;
  };

  explicit ReadRingPool(std::unique_ptr<ReadRing> first);
  void RecoverStuckRings() REQUIRES(mutex_);
  void AnswerFirstWaiter(std::unique_ptr<ReadRing> ring) REQUIRES(mutex_);

  Mutex mutex_;
  size_t rings_ GUARDED_BY(mutex_) = 1;
  std::vector<std::unique_ptr<ReadRing>> idle_ GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<ReadRing>> stuck_ GUARDED_BY(mutex_);
  std::deque<Waiter*> waiters_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
