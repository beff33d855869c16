#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cache/log/log_writer.h"
#include "util/mutex.h"

namespace warmstone {

// Writes checkpoints, and knows when the next one is due. Safe from many threads.
class Checkpointer {
 public:
  using MakeTag = std::function<std::optional<std::string>()>;

  Checkpointer(const Volumes& volumes, const Recovered& recovered, LogWriter& writer,
               const WriteBuffers& buffers, const Services& services, uint64_t capacity_bytes);

  // See FlashCache::CheckpointDue() and FlashCache::TakeCheckpoint().
  bool Due() const;
  bool TakeCheckpoint(const MakeTag& make_tag);

  // Flushes, and gives `successor` one checkpoint, in memory only, of what is live now. It replaces
  // the checkpoints that a volume new to this cache came with, so that none of its rows is
  // recovered.
  void HandOver(OpenedVolumes& successor);

 private:
  // Where things stood at the last attempt.
  struct Mark {
    TimePoint time;
    uint64_t admitted_bytes = 0;
    uint64_t written_bytes = 0;
    uint64_t checkpoint_bytes = 0;
  };

  bool Publish(size_t volume, std::string_view bytes) REQUIRES(checkpoint_mutex_);

  const Volumes& volumes_;
  LogWriter& writer_;
  const WriteBuffers& buffers_;
  const Services services_;
  const uint64_t capacity_bytes_;

  Mutex checkpoint_mutex_;
  uint64_t next_sequence_ GUARDED_BY(checkpoint_mutex_);
  std::vector<size_t> next_areas_ GUARDED_BY(checkpoint_mutex_);

  mutable Mutex mark_mutex_;
  Mark mark_ GUARDED_BY(mark_mutex_);
};

}  // namespace warmstone
