#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cache/log/log_writer.h"
#include "util/mutex.h"

namespace warmstone {

// Writes commits, and knows when the next one is due. Safe from many threads.
class Committer {
 public:
  using Vouch = std::function<std::optional<std::string>()>;

  Committer(const Volumes& volumes, LogWriter& writer, const WriteBuffers& buffers,
            const Services& services, uint64_t capacity_bytes)
      : volumes_(volumes),
        writer_(writer),
        buffers_(buffers),
        services_(services),
        capacity_bytes_(capacity_bytes) {}

  // Call once, before the rest.
  void Start(const Recovered& recovered);

  // See FlashCache::CommitDue() and FlashCache::Commit().
  bool Due() const;
  bool Commit(const Vouch& vouch);

  // Flushes, and gives `successor` one commit, in memory only, of what is live now. It replaces the
  // commits that a volume new to this cache came with, so that none of its rows is recovered.
  void HandOver(OpenedVolumes& successor);

 private:
  // Where things stood at the last attempt.
  struct Mark {
    TimePoint time;
    uint64_t admitted_bytes = 0;
    uint64_t written_bytes = 0;
    uint64_t commit_bytes = 0;
  };

  bool Publish(size_t volume, std::string_view bytes);

  const Volumes& volumes_;
  LogWriter& writer_;
  const WriteBuffers& buffers_;
  const Services services_;
  const uint64_t capacity_bytes_;

  Mutex commit_mutex_;
  uint64_t next_sequence_ = 0;
  std::vector<int> next_areas_;

  mutable Mutex mark_mutex_;
  Mark mark_;
};

}  // namespace warmstone
