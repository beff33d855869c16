#include "device/read_ring.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "util/fork.h"

#ifdef WARMSTONE_HAVE_LIBURING
#include <liburing.h>
#include <sys/prctl.h>

#include <cerrno>
#include <optional>

#include "device/held_descriptor.h"
#endif

namespace warmstone {

#ifdef WARMSTONE_HAVE_LIBURING

struct ReadRing::Queues : io_uring {
  std::optional<HeldDescriptor> descriptor;
};

std::unique_ptr<ReadRing> ReadRing::Create() {
#ifdef WARMSTONE_IS_PRELOADED
  // The program's sandbox was not made for us, and may kill it for the attempt.
  if (::prctl(PR_GET_SECCOMP) != 0) return nullptr;
#endif
  auto queues = std::make_unique<Queues>();
  io_uring& ring = *queues;
  if (io_uring_queue_init(kMostReads, &ring, 0) < 0) return nullptr;
  ring.enter_ring_fd = ring.ring_fd = queues->descriptor.emplace(Descriptor(ring.ring_fd)).get();
  std::unique_ptr<ReadRing> created(new ReadRing(std::move(queues)));
  // Waiting with a timeout came with Linux 5.11, and a sandbox may allow making a ring but not
  // using it.
  const bool usable = (ring.features & IORING_FEAT_EXT_ARG) != 0 &&
                      io_uring_submit_and_wait(&ring, 0) >= 0 && io_uring_get_events(&ring) >= 0;
  return usable ? std::move(created) : nullptr;
}

ReadRing::~ReadRing() {
  queues_->ring_fd = -1;  // Its owner closes it.
  io_uring_queue_exit(queues_.get());
}

bool ReadRing::Read(int descriptor, std::span<RawRead> reads, TimePoint deadline) {
  for (const RawRead& read : reads) {
    io_uring_sqe* entry = io_uring_get_sqe(queues_.get());
    io_uring_prep_read(entry, descriptor, read.into, static_cast<unsigned>(read.bytes),
                       read.offset);
    entry->user_data = in_flight_++;
  }
  while (busy()) {
    const Duration left = std::max(deadline - SystemClock().Now(), Duration::zero());
    __kernel_timespec timeout{left / std::chrono::seconds(1),
                              (left % std::chrono::seconds(1)).count()};
    io_uring_cqe* first = nullptr;
    const int outcome = io_uring_submit_and_wait_timeout(
        queues_.get(), &first, static_cast<unsigned>(in_flight_), &timeout, nullptr);
    Collect(reads);
    if (left == Duration::zero()) break;
    // The kernel is short of memory for the submission.
    if (outcome < 0 && outcome != -ETIME && outcome != -EINTR) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return !busy();
}

void ReadRing::Poll() {
  io_uring_submit(queues_.get());  // Whatever the kernel had refused to take.
  Collect({});
}

void ReadRing::Collect(std::span<RawRead> reads) {
  io_uring_cqe* completion = nullptr;
  while (busy() && io_uring_peek_cqe(queues_.get(), &completion) == 0) {
    if (completion->user_data < reads.size()) reads[completion->user_data].result = completion->res;
    io_uring_cqe_seen(queues_.get(), completion);
    --in_flight_;
  }
}

#else  // No ring can be made, so only Create() is ever called.

struct ReadRing::Queues {};
std::unique_ptr<ReadRing> ReadRing::Create() { return nullptr; }
ReadRing::~ReadRing() = default;
bool ReadRing::Read(int, std::span<RawRead>, TimePoint) { return false; }
void ReadRing::Poll() {}

#endif

ReadRing::ReadRing(std::unique_ptr<Queues> queues) : queues_(std::move(queues)) {}

namespace {

// Rings that outlived their device while the kernel could still write to their buffers.
class AbandonedRings {
 public:
  void Add(std::unique_ptr<ReadRing> ring) {
    const MutexLock lock(mutex_);
    rings_.push_back(std::move(ring));
  }

  // Returns how many are left.
  size_t FreeFinished() {
    const MutexLock lock(mutex_);
    for (const auto& ring : rings_) ring->Poll();
    std::erase_if(rings_, [](const auto& ring) { return !ring->busy(); });
    return rings_.size();
  }

 private:
  Mutex mutex_;
  std::vector<std::unique_ptr<ReadRing>> rings_ GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<ReadRingPool> ReadRingPool::Create() {
  if (OfThisProcess<AbandonedRings>().FreeFinished() > kMostRings) return nullptr;
  std::unique_ptr<ReadRing> first = ReadRing::Create();
  return std::unique_ptr<ReadRingPool>(first ? new ReadRingPool(std::move(first)) : nullptr);
}

ReadRingPool::ReadRingPool(std::unique_ptr<ReadRing> first) {
  // A ring must come back even when memory is short.
  idle_.reserve(kMostRings);
  stuck_.reserve(kMostRings);
  idle_.push_back(std::move(first));
}

ReadRingPool::~ReadRingPool() {
  RecoverStuckRings();
  for (auto& ring : stuck_) OfThisProcess<AbandonedRings>().Add(std::move(ring));
}

std::unique_ptr<ReadRing> ReadRingPool::Take(TimePoint deadline) {
  MutexLock lock(mutex_);
  RecoverStuckRings();
  if (!stuck_.empty()) return nullptr;
  if (!idle_.empty()) {
    std::unique_ptr<ReadRing> ring = std::move(idle_.back());
    idle_.pop_back();
    return ring;
  }
  if (rings_ < kMostRings) {
    if (std::unique_ptr<ReadRing> ring = ReadRing::Create()) {
      ++rings_;
      return ring;
    }
  }
  Waiter waiter;
  waiters_.push_back(&waiter);
  if (!waiter.wake.wait_until(lock, deadline, [&] { return waiter.answered; })) {
    std::erase(waiters_, &waiter);
  }
  return std::move(waiter.ring);
}

void ReadRingPool::Return(std::unique_ptr<ReadRing> ring) {
  const MutexLock lock(mutex_);
  if (ring->busy()) {
    stuck_.push_back(std::move(ring));
    while (!waiters_.empty()) AnswerFirstWaiter(nullptr);
  } else if (waiters_.empty()) {
    idle_.push_back(std::move(ring));
  } else {
    AnswerFirstWaiter(std::move(ring));
  }
}

void ReadRingPool::RecoverStuckRings() {
  for (auto& ring : stuck_) {
    ring->Poll();
    if (!ring->busy()) idle_.push_back(std::move(ring));
  }
  std::erase(stuck_, nullptr);
}

void ReadRingPool::AnswerFirstWaiter(std::unique_ptr<ReadRing> ring) {
  Waiter& waiter = *waiters_.front();
  waiters_.pop_front();
  waiter.ring = std::move(ring);
  waiter.answered = true;
  waiter.wake.notify_one();
}

}  // namespace warmstone
