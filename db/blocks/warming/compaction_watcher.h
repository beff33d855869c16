#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/blocks/block_cache.h"
#include "db/blocks/warming/warming_plan.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {

struct Inheritance;

// Keeps flash warm through compactions that nobody announces, from the files alone: a table file
// inherits the heat of those that its thread was reading while it wrote it. A wrong guess costs
// only flash space, and no call fails or throws. Safe from many threads.
class CompactionWatcher {
 public:
  explicit CompactionWatcher(BlockLayer layer) : layer_(std::move(layer)) {}

  // The calling thread makes a maintenance read of the file's data blocks. It does no I/O.
  void NoteInput(const TableFile& file);
  // The calling thread has just finished and closed this table file, and may now warm it.
  void NoteOutput(const std::string& path);
  // BlockCache::Delete() has just returned. Outputs that waited for the room are now warmed: by the
  // calling thread if it has just been compacting, and otherwise in the background.
  void NoteDeleted();

 private:
  struct Thread;
  // One whose inputs still have their room on flash.
  struct Output {
    std::string path;
    bool direct = false;
    std::shared_ptr<FileRecord> record;
    std::vector<std::shared_ptr<FileRecord>> inputs;
    std::optional<WarmingPlan> postponed = std::nullopt;
    uint64_t promised_bytes = 0;  // Of free flash, to the postponed plan.
    uint64_t overlap_bytes = 0;   // Warmed already, though flash had no room.
  };

  std::shared_ptr<Thread> ThisThread(bool add);
  void WarmOrPostpone(const std::string& path, Inheritance inheritance);
  // Takes those with `all` of their inputs deleted, or else any, and returns the postponed.
  std::list<Output> TakeReplacements(bool all);
  void Warm(const Output& output) const;
  void WarmLater(std::list<Output> outputs);

  const BlockLayer layer_;
  Mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Thread>> threads_ GUARDED_BY(mutex_);
  uint64_t uses_ GUARDED_BY(mutex_) = 0;
  std::list<Output> outputs_ GUARDED_BY(mutex_);
  WorkerPool background_{"warmstone:warm", 1};  // Last, because its jobs use the rest.
};

}  // namespace warmstone
