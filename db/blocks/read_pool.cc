#include "db/blocks/read_pool.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <memory>

#include "db/metrics/read_context.h"
#include "util/guard.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

// The caller works through the reads too, so a busy pool delays nothing.
class Batch {
 public:
  Batch(size_t count, const std::function<void(size_t)>& read) : count_(count), read_(read) {}

  void Work() {
    ReadContext& own = ThisThreadReads();
    const ScopedValue helping(own.caller, caller_);
    for (size_t index = next_++; index < count_; index = next_++) {
      // What it reads is taken from this thread's counts, and given to the caller's.
      const ScopedValue disk_reads(own.disk_reads, 0);
      const ScopedValue flash_hits(own.flash_block_hits, 0);
      const ScopedValue on_flash(own.blocks_on_flash, 0);
      const ScopedValue off_flash(own.blocks_off_flash, 0);
      std::exception_ptr thrown;
      try {
        read_(index);
      } catch (...) {
        if (IsThreadEnding()) {
          GiveUp();
          throw;
        }
        thrown = std::current_exception();
      }
      const MutexLock lock(mutex_);
      if (thrown_ == nullptr) thrown_ = thrown;
      disk_reads_ += own.disk_reads;
      flash_hits_ += own.flash_block_hits;
      on_flash_ += own.blocks_on_flash;
      off_flash_ += own.blocks_off_flash;
      if (++done_ == count_) all_done_.notify_all();
    }
  }

  void WaitAndTakeCounts() {
    MutexLock lock(mutex_);
    AwaitAll(lock);
    ThisThreadReads().disk_reads += disk_reads_;
    ThisThreadReads().flash_block_hits += flash_hits_;
    ThisThreadReads().blocks_on_flash += on_flash_;
    ThisThreadReads().blocks_off_flash += off_flash_;
    if (thrown_ != nullptr) std::rethrow_exception(thrown_);
  }

 private:
  // Drops this thread's read and those not begun. The others still use the caller's stack.
  void GiveUp() {
    MutexLock lock(mutex_);
    if (thrown_ == nullptr) thrown_ = std::make_exception_ptr(std::exception());
    done_ += 1 + count_ - std::min(next_.exchange(count_), count_);
    all_done_.notify_all();
    AwaitAll(lock);
  }

  void AwaitAll(MutexLock& lock) REQUIRES(mutex_) {
    int cancel_state = 0;
    ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (done_ != count_) all_done_.wait(lock);
    ::pthread_setcancelstate(cancel_state, nullptr);
  }

  const size_t count_;
  const std::function<void(size_t)>& read_;  // A late helper finds nothing to call it for.
  const ReadCaller caller_ = ThisThreadReads().caller;
  std::atomic<size_t> next_ = 0;
  Mutex mutex_;
  std::condition_variable all_done_;
  size_t done_ GUARDED_BY(mutex_) = 0;
  std::exception_ptr thrown_ GUARDED_BY(mutex_);
  uint64_t disk_reads_ GUARDED_BY(mutex_) = 0;
  uint64_t flash_hits_ GUARDED_BY(mutex_) = 0;
  uint64_t on_flash_ GUARDED_BY(mutex_) = 0;
  uint64_t off_flash_ GUARDED_BY(mutex_) = 0;
};

}  // namespace

void ReadPool::NoteLatency(Duration latency) {
  const Duration::rep mean = mean_latency_.load(std::memory_order_relaxed);
  mean_latency_.store(mean + (latency.count() - mean) / 8, std::memory_order_relaxed);
}

void ReadPool::RunAll(size_t count, const std::function<void(size_t)>& read) {
  if (count < 2 || !overlaps_reads()) {
    for (size_t index = 0; index < count; ++index) read(index);
    return;
  }
  const auto batch = std::make_shared<Batch>(count, read);
  for (size_t helpers = std::min(count - 1, kThreads); helpers > 0; --helpers) {
    // No exception may leave while a helper is using `read`.
    IgnoringExceptions([&] { RunLater([batch] { batch->Work(); }); });
  }
  batch->Work();
  batch->WaitAndTakeCounts();
}

}  // namespace warmstone
