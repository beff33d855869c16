#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cache/common/flash_environment.h"
#include "cache/intake.h"
#include "cache/lister.h"
#include "cache/log/checkpointer.h"
#include "cache/log/index_loader.h"
#include "cache/reader.h"
#include "cache/volume/open_volume.h"
#include "util/threads.h"

namespace warmstone {

// The cache on one device: its parts, wired together, and the thread that drives them. Engines
// share only the counters and the write budget, so devices come and go without touching each other.
//
//   Lookup -> Reader -> Index -------------------------------> Volume
//   Offer  -> Intake -> Index -> WriteBuffers -> RegionWriter -> Volume
//                        ^                            |
//                        +---------- Evictor <--------+
//
//   Index -> Checkpointer -> IndexLog -> Volume, and at the next open -> IndexLoader -> Index
//
// Safe from many threads.
class Engine {
 public:
  struct Setup {
    Admission admission = Admission::kAuto;
    DeviceShare share;
    uint64_t sketch_bytes = 0;
    // The checkpoint whose rows are wanted, if the device has it.
    std::optional<uint64_t> rows_from_id;
  };

  // `environment` and `services` outlive the engine. It loads the first part of the index.
  static Result<std::unique_ptr<Engine>> Open(OpenedVolume opened, const Setup& setup,
                                              const FlashEnvironment& environment,
                                              const Services& services);
  // Stops the thread, writes out what is buffered, and releases the device.
  ~Engine();

  Volume& volume() { return *volume_; }
  Index& index() { return index_; }
  Reader& reader() { return reader_; }
  Intake& intake() { return intake_; }
  Lister lister() { return {*volume_, index_}; }
  Appraiser& appraiser() { return appraiser_; }

  bool takes_entries() const { return volume_->writable() && !index_.loading(); }
  // More than its write buffers and its index log are about to fill.
  bool has_flash_to_spare() const { return room_.unused_slots > 8 && !room_.index_binds; }

  // While the index loads, these count what it is going to hold.
  IndexTotals totals() const;
  DeviceCensus Census() const;
  void AddSizesTo(FlashStatistics& statistics) const;
  uint64_t sketch_limit_bytes() const { return sketch_limit_bytes_; }

  // A little of what is due. True if there may be more.
  bool Work();
  void Wake() { background_.Wake(); }
  // Ends the loading, and writes all that is buffered.
  void Flush();
  // Leaves the open pages, and does not wait for the loading.
  void WriteBuffered();
  void EraseAllRows();

  // A checkpoint takes these three steps, all under checkpoint_mutex(). Without a tag, the second
  // is left out.
  Mutex& checkpoint_mutex() { return checkpoint_mutex_; }
  std::optional<Checkpoint> BeginCheckpoint(CheckpointKind kind);
  bool Publish(const Checkpoint& checkpoint);
  void EndCheckpoint(const std::optional<Checkpoint>& checkpoint, bool published);
  // Whether enough has been admitted, or long enough ago, that a crash would lose too much.
  bool CheckpointDue() const;
  uint64_t next_checkpoint_sequence() const { return next_checkpoint_sequence_; }
  // One with no tag.
  void CheckpointAlone(CheckpointKind kind);

 private:
  // Where things stood at the last attempt at a checkpoint.
  struct Mark {
    TimePoint time;
    uint64_t admitted_bytes = 0;  // Before the last that was published.
    uint64_t tried_at_bytes = 0;
    uint64_t cost_bytes = 0;
  };

  Engine(OpenedVolume& opened, size_t area, const Setup& setup, const FlashEnvironment& environment,
         const Services& services);

  Mutex& AwaitTurn() ACQUIRE(turn_) RETURN_CAPABILITY(turn_);
  // At least one step, unless the device is out of service.
  void Load(uint64_t most_bytes = UINT64_MAX) REQUIRES(turn_);
  void VoidRows() REQUIRES(turn_);
  void SetMark(std::optional<uint64_t> admitted_bytes, uint64_t change_bytes);
  bool WaitForBuffer();

  const FlashEnvironment& environment_;
  const Services services_;
  const std::unique_ptr<Volume> volume_;
  const Checkpoint recovered_;
  const uint64_t sketch_limit_bytes_;
  Regions regions_;
  WriteBuffers buffers_;
  Index index_;
  Appraiser appraiser_;
  Room room_;
  Reader reader_;
  Intake intake_;
  std::atomic<bool> awaits_rows_ = true;

  // Whoever holds the turnstile is next, so a busy background thread cannot starve a checkpoint.
  Mutex turnstile_;
  Mutex turn_;
  RegionWriter writer_ GUARDED_BY(turn_);
  IndexLog log_ GUARDED_BY(turn_);
  Checkpointer checkpointer_ GUARDED_BY(turn_);
  std::unique_ptr<IndexLoader> loader_ GUARDED_BY(turn_);  // Null once it is done.
  bool loader_was_cut_short_ GUARDED_BY(turn_) = false;

  // It is taken before the turn, and covers the next two.
  Mutex checkpoint_mutex_;
  size_t next_checkpoint_area_;
  uint64_t admitted_at_checkpoint_bytes_ = 0;
  std::atomic<uint64_t> next_checkpoint_sequence_ = 0;

  mutable Mutex mark_mutex_;
  Mark mark_ GUARDED_BY(mark_mutex_);

  BackgroundTask background_;
};

}  // namespace warmstone
