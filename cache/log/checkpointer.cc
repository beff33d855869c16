#include "cache/log/checkpointer.h"

#include <algorithm>
#include <cassert>

#include "util/random.h"

namespace warmstone {
namespace {

constexpr Duration kLongestWait = std::chrono::seconds(5);
// Each checkpoint costs a sync, which a tiny and busy cache must not pay for every few regions.
constexpr Duration kShortestWait = std::chrono::milliseconds(100);
constexpr uint64_t kCheckpointsPerPass = 32;
// A trickle of admissions into a huge cache must not turn into a stream of large checkpoints.
constexpr uint64_t kIdleCheckpointBytesPerSecond = kMiB;
// Checkpoints that are merely due take at most a tenth of a write budget.
constexpr uint64_t kBudgetShareDivisor = 10;
// The part-filled pages at both ends of each queue's region.
constexpr uint64_t kFlushOverheadBytes = 2 * kQueueCount * kPageBytes;
constexpr size_t kCheckpointPieceBytes = kMiB;

}  // namespace

Checkpointer::Checkpointer(const Volumes& volumes, const Recovered& recovered, LogWriter& writer,
                           const WriteBuffers& buffers, const Services& services,
                           uint64_t capacity_bytes)
    : volumes_(volumes),
      writer_(writer),
      buffers_(buffers),
      services_(services),
      capacity_bytes_(capacity_bytes),
      next_sequence_(recovered.next_checkpoint_sequence),
      next_areas_(recovered.next_checkpoint_areas),
      mark_{.time = services.clock.Now(), .admitted_bytes = buffers.admitted_bytes()} {
  services_.budget.SetAside(recovered.checkpoint_bytes + kFlushOverheadBytes);
}

bool Checkpointer::Due() const {
  const MutexLock lock(mark_mutex_);
  if (buffers_.admitted_bytes() == mark_.admitted_bytes) return false;
  const Duration waited = services_.clock.Now() - mark_.time;
  const uint64_t cost_bytes = mark_.checkpoint_bytes + kFlushOverheadBytes;
  if (waited <
      std::max(kShortestWait, services_.budget.TimeFor(cost_bytes * kBudgetShareDivisor))) {
    return false;
  }
  const Duration idle_wait =
      std::chrono::seconds(mark_.checkpoint_bytes / kIdleCheckpointBytesPerSecond);
  return waited >= std::max(kLongestWait, idle_wait) ||
         services_.monitor.bytes_written.Sum() - mark_.written_bytes >=
             capacity_bytes_ / kCheckpointsPerPass;
}

bool Checkpointer::TakeCheckpoint(const MakeTag& make_tag) {
  const MutexLock lock(checkpoint_mutex_);
  Mark mark;
  mark.admitted_bytes = buffers_.admitted_bytes();
  std::vector<Checkpoint> checkpoints = writer_.FlushAndTakeStates();
  const std::optional<std::string> tag = make_tag();

  bool published = false;
  if (tag && tag->size() <= kMaxCheckpointTagBytes) {
    const uint64_t id = UniqueId64();
    const uint64_t sequence = next_sequence_++;
    for (size_t volume = 0; volume < volumes_.size(); ++volume) {
      Checkpoint checkpoint = std::move(checkpoints[volume]);
      checkpoint.id = id;
      checkpoint.sequence = sequence;
      checkpoint.tag = *tag;
      const std::string bytes = EncodeCheckpoint(checkpoint);
      mark.checkpoint_bytes += bytes.size();
      published = Publish(volume, bytes) || published;
    }
    services_.budget.SetAside(mark.checkpoint_bytes + kFlushOverheadBytes);
  }
  mark.time = services_.clock.Now();
  mark.written_bytes = services_.monitor.bytes_written.Sum();
  const MutexLock mark_lock(mark_mutex_);
  if (!published) mark.admitted_bytes = mark_.admitted_bytes;  // So that it falls due again.
  mark_ = mark;
  return published;
}

void Checkpointer::HandOver(OpenedVolumes& successor) {
  const MutexLock lock(checkpoint_mutex_);
  std::vector<Checkpoint> states = writer_.FlushAndTakeStates();
  for (const VolumeHistory& history : successor.histories) {
    for (const auto& found : history.checkpoints) {
      if (found) next_sequence_ = std::max(next_sequence_, found->sequence + 1);
    }
  }
  for (size_t index = 0; index < successor.volumes.size(); ++index) {
    const auto ours = static_cast<size_t>(
        std::find(volumes_.begin(), volumes_.end(), successor.volumes[index]) - volumes_.begin());
    Checkpoint checkpoint;
    size_t last_area = 0;
    if (ours < volumes_.size()) {
      checkpoint = std::move(states[ours]);
      successor.histories[index].old_slot_count = volumes_[ours]->layout().slot_count();
      last_area = (next_areas_[ours] + kCheckpointAreas - 1) % kCheckpointAreas;
    }
    checkpoint.sequence = next_sequence_;
    checkpoint.tag = "handed over";
    successor.histories[index].checkpoints = {};
    successor.histories[index].checkpoints[last_area] = std::move(checkpoint);
  }
}

// The regions need not reach the device first: each is checked against its stamp and checksums, so
// a checkpoint that outran them only loses them.
bool Checkpointer::Publish(size_t volume, std::string_view bytes) {
  Volume& target = *volumes_[volume];
  assert(bytes.size() <= target.layout().checkpoint_area_bytes());
  if (!target.writable() || !services_.budget.ReserveForMetadata(bytes.size())) return false;
  const uint64_t offset = target.layout().CheckpointOffset(next_areas_[volume]);
  bool written = true;
  for (size_t done = 0; written && done < bytes.size(); done += kCheckpointPieceBytes) {
    written = target.Write(offset + done, bytes.substr(done, kCheckpointPieceBytes));
  }
  services_.budget.Settle(bytes.size());
  if (!written || !target.Sync()) return false;
  next_areas_[volume] = (next_areas_[volume] + 1) % kCheckpointAreas;
  return true;
}

}  // namespace warmstone
