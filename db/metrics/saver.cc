#include "db/metrics/saver.h"

#include <algorithm>
#include <utility>

#include "db/metrics/saved_statistics.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kTicksBetweenSaves = 5;
// A large file is saved less often, to leave the disk to the workload.
constexpr uint64_t kSavedBytesPerTick = 128 * kKiB;
constexpr uint64_t kSavedBytesPerTable = 128;

// Rises when a user does anything, and not with what a store does by itself.
uint64_t CountRequests(const Statistics& all) {
  return all.gets + all.writes + all.dram.block_hits + all.flash.hits + all.disk.reads -
         all.disk.background_reads + (all.attached ? all.disk.writes : 0);
}

// Differs after anything that an operator would want to see.
uint64_t DigestOfChanges(const Statistics& all) {
  uint64_t digest = 0;
  for (const uint64_t figure :
       {CountRequests(all), all.disk.background_reads, all.disk.writes, all.disk.errors,
        all.flash.bytes_written, all.flash.io_errors, all.flash.devices_working,
        all.database.cursors, all.database.snapshots, all.database.compactions_running,
        all.database.writes_stalled}) {
    digest = Mix64(digest + figure);
  }
  return digest;
}

}  // namespace

void Saver::Begin(const std::string& directory) {
  if (stamp_.inherited()) return;
  RemoveOrphanedStatistics(directory);
  const uint64_t requests = CountRequests(source_().value_or(Statistics()));
  const MutexLock lock(mutex_);
  targets_[directory] = {.requests_at_begin = requests};
  ticks_to_skip_ = 0;
  if (task_ != nullptr) return;
  task_ = std::make_unique<BackgroundTask>();
  const Status started = task_->Start("warmstone:stats", tick_, [this] {
    const MutexLock tick_lock(mutex_);
    if (ticks_to_skip_-- == 0) SaveAll();
    return false;
  });
  if (!started.ok()) log_(LogLevel::kWarning, started.ToString());
}

void Saver::End(const std::string& directory, std::optional<Statistics> last) {
  if (stamp_.inherited()) return;
  std::unique_ptr<BackgroundTask> idle_task;  // Joined after the lock is released.
  const MutexLock lock(mutex_);
  const auto found = targets_.find(directory);
  if (found == targets_.end()) return;
  if (!last) last = source_();
  if (last && HoldsLocalDatabase(directory)) {
    Save(directory, found->second, *last, /*closing=*/true);
  }
  RemoveOrphanedStatistics(directory);
  targets_.erase(found);
  if (targets_.empty()) idle_task = std::move(task_);
}

void Saver::SaveNow() {
  if (stamp_.inherited()) return;
  const MutexLock lock(mutex_);
  SaveAll();
}

void Saver::SaveAll() {
  ticks_to_skip_ = kTicksBetweenSaves - 1;
  if (targets_.empty()) return;
  const std::optional<Statistics> statistics = source_();
  if (!statistics) return;
  for (auto& [directory, target] : targets_) {
    if (target.saved_changes != DigestOfChanges(*statistics) && HoldsLocalDatabase(directory)) {
      Save(directory, target, *statistics, /*closing=*/false);
    }
  }
}

void Saver::Save(const std::string& directory, Target& target, const Statistics& statistics,
                 bool closing) {
  // An open that is asked nothing has nothing to put in the place of a real workload's figures.
  if (!target.saved_changes && CountRequests(statistics) == target.requests_at_begin &&
      HasSavedStatistics(directory)) {
    return;
  }
  const SavedStatistics saved{.saved_unix_milliseconds = UnixMilliseconds(),
                              .closed = closing,
                              .databases = targets_.size(),
                              .statistics = statistics,
                              .advisor_state = meter_->EncodeAdvisorState()};
  const uint64_t bytes =
      saved.advisor_state.size() + statistics.tables.size() * kSavedBytesPerTable;
  ticks_to_skip_ = std::max(ticks_to_skip_, bytes * targets_.size() / kSavedBytesPerTick);
  const Status status = WriteSavedStatistics(directory, saved);
  if (status.ok()) target.saved_changes = DigestOfChanges(statistics);
  if (!std::exchange(target.failing, !status.ok()) && !status.ok()) {
    log_(LogLevel::kWarning, "the statistics were not saved: " + status.message());
  }
}

}  // namespace warmstone
