#include "db/blocks/warming/compaction_watcher.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "db/blocks/warming/thread_inputs.h"
#include "util/clock.h"
#include "util/guard.h"

namespace warmstone {
namespace {

constexpr size_t kMaxWatchedThreads = 256;
constexpr size_t kMaxWatchedOutputs = 4096;
constexpr size_t kMaxPostponedParts = size_t{4} << 20;  // 64 MiB.

// Unlike a thread's id, it is never used again.
uint64_t SerialOfThisThread() {
  static constinit std::atomic<uint64_t> last = 0;
  static constinit thread_local uint64_t serial = 0;
  if (serial == 0) serial = ++last;
  return serial;
}

}  // namespace

// It is not thread-local, so that an idle thread's indexes can be freed with their files.
struct CompactionWatcher::Thread {
  Mutex mutex;  // Held while the thread reads indexes, so no other waits for it.
  ThreadInputs inputs GUARDED_BY(mutex);
  std::optional<TimePoint> last_inheritance;  // Only the thread itself uses this.
  uint64_t last_use = 0;                      // Under the watcher's mutex.
};

void CompactionWatcher::NoteInput(const TableFile& file) {
  IgnoringExceptions([&] {
    const std::shared_ptr<Thread> thread = ThisThread(/*add=*/true);
    const MutexLock lock(thread->mutex);
    thread->inputs.Add(file);
  });
}

void CompactionWatcher::NoteOutput(const std::string& path) {
  if (!path.ends_with(".sst")) return;
  IgnoringExceptions([&] {
    // A file that was taken for an input and was none must not hold up a plan for good.
    WarmLater(TakeReplacements(/*all=*/false));
    const std::shared_ptr<Thread> thread = ThisThread(/*add=*/true);
    MutexLock lock(thread->mutex);
    Inheritance inheritance = thread->inputs.PassOnTo(layer_, path);
    lock.unlock();
    if (inheritance.output == nullptr) return;
    WarmOrPostpone(path, std::move(inheritance));
    thread->last_inheritance = SystemClock().Now();
  });
}

void CompactionWatcher::NoteDeleted() {
  constexpr Duration kEndOfCompaction = std::chrono::seconds(30);
  IgnoringExceptions([&] {
    const std::shared_ptr<Thread> own = ThisThread(/*add=*/false);
    {
      const MutexLock lock(mutex_);
      for (const auto& [serial, thread] : threads_) {
        if (!thread->mutex.try_lock()) continue;
        // A thread that deletes files is between compactions.
        if (thread == own) thread->inputs.ForgetAll();
        thread->inputs.ForgetDeleted();
        thread->mutex.unlock();
      }
    }
    std::list<Output> outputs = TakeReplacements(/*all=*/true);
    // Whoever lets go of the inputs last deletes them, and that may be a user's iterator.
    if (own == nullptr || !own->last_inheritance ||
        SystemClock().Now() - *own->last_inheritance > kEndOfCompaction) {
      return WarmLater(std::move(outputs));
    }
    for (const Output& output : outputs) Warm(output);
  });
}

std::shared_ptr<CompactionWatcher::Thread> CompactionWatcher::ThisThread(bool add) {
  const uint64_t serial = SerialOfThisThread();
  const MutexLock lock(mutex_);
  auto found = threads_.find(serial);
  if (found == threads_.end()) {
    if (!add) return nullptr;
    // Each subcompaction has a new thread, and nothing tells of its end.
    if (threads_.size() >= kMaxWatchedThreads) {
      threads_.erase(std::ranges::min_element(
          threads_, {}, [](const auto& thread) { return thread.second->last_use; }));
    }
    found = threads_.emplace(serial, std::make_shared<Thread>()).first;
  }
  found->second->last_use = ++uses_;
  return found->second;
}

// Until a compaction ends, its inputs serve the reads and keep their room on flash. Outputs are
// warmed as they are finished while both fit; the rest wait, and then take their inputs' place.
void CompactionWatcher::WarmOrPostpone(const std::string& path, Inheritance inheritance) {
  const TableFile& file = *inheritance.output;
  Output output{path, file.alignment() > 1, file.record(), std::move(inheritance.inputs)};
  uint32_t rounding_bytes = 1;
  for (const auto& input : output.inputs)
    rounding_bytes = std::max(rounding_bytes, input->rounding_bytes.load());
  if (rounding_bytes > 1) output.record->rounding_bytes = rounding_bytes;

  const uint64_t usable_bytes = layer_.cache->usable_bytes();
  uint64_t taken_bytes = layer_.cache->flash().used_bytes();
  uint64_t overlap_bytes = 0;
  size_t postponed_parts = 0;
  MutexLock lock(mutex_);
  for (const Output& other : outputs_) {
    taken_bytes += other.promised_bytes;
    overlap_bytes += other.overlap_bytes;
    postponed_parts += other.postponed ? other.postponed->size() : 0;
  }
  const bool can_remember = outputs_.size() < kMaxWatchedOutputs;
  lock.unlock();

  const uint64_t free_bytes = usable_bytes - std::min(usable_bytes, taken_bytes);
  uint64_t spare_bytes = free_bytes;
  WarmingPlan plan(inheritance.blocks, file.layout(), spare_bytes, rounding_bytes);
  if (plan.bytes() <= free_bytes || !can_remember) return plan.CarryOut(file);
  if (overlap_bytes + plan.bytes() - free_bytes <= usable_bytes / 16 ||
      postponed_parts >= kMaxPostponedParts) {
    output.overlap_bytes = plan.bytes() - free_bytes;
    plan.CarryOut(file);
  } else {
    output.promised_bytes = free_bytes - spare_bytes;
    output.postponed = std::move(plan);
  }
  const MutexLock again(mutex_);
  outputs_.push_back(std::move(output));
}

std::list<CompactionWatcher::Output> CompactionWatcher::TakeReplacements(bool all) {
  const auto is_gone = [](const auto& record) { return record->gone.load(); };
  std::list<Output> taken;
  const MutexLock lock(mutex_);
  for (auto next = outputs_.begin(); next != outputs_.end();) {
    const auto output = next++;
    if (is_gone(output->record) || (all ? std::ranges::all_of(output->inputs, is_gone)
                                        : std::ranges::any_of(output->inputs, is_gone))) {
      taken.splice(taken.end(), outputs_, output);
    }
  }
  taken.remove_if([](const Output& output) { return !output.postponed; });
  return taken;
}

void CompactionWatcher::Warm(const Output& output) const {
  if (!output.postponed || output.record->gone || layer_.cache->flash().closed()) return;
  const auto file = layer_.cache->Open(*layer_.disk, output.path, output.direct);
  if (file != nullptr && file->record() == output.record) output.postponed->CarryOut(*file);
}

void CompactionWatcher::WarmLater(std::list<Output> outputs) {
  for (Output& output : outputs) {
    if (background_.waiting() >= kMaxWatchedOutputs) return;
    background_.Submit({[this, output = std::move(output)] { Warm(output); }});
  }
}

}  // namespace warmstone
