#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cache/common/flash_environment.h"
#include "cache/intake.h"
#include "cache/log/checkpointer.h"
#include "cache/reader.h"
#include "util/threads.h"

namespace warmstone {

struct EnginePlan {
  FlashOptions options;
  OpenedVolumes opened;
};

// The parts of an open flash cache, wired together, and the thread that drives them.
//
//   Lookup -> Reader ---------------> Index -> Volume
//   Offer  -> Intake -> WriteBuffers -> LogWriter -> Volume
//                            ^             |
//                            +-- Evictor <-+
class Engine {
 public:
  // `environment` and `services` outlive the engine, and every path that it gets is resolved.
  // Errors are as for FlashCache::Open().
  static Result<std::unique_ptr<Engine>> Open(const FlashOptions& options,
                                              const FlashEnvironment& environment,
                                              const Services& services);
  // Stops the thread, writes out what is buffered, and releases the devices.
  ~Engine();

  // An engine's devices are fixed, so a change of them takes a successor. These two say what it
  // would have, and leave this one as it is. Errors are as for their FlashCache namesakes.
  Result<EnginePlan> PlanToAddDevice(const FlashDevice& device) const;
  Result<EnginePlan> PlanToDropDevice(const std::string& path) const;
  // Once the intake is closed and idle. From here on this engine writes and moves nothing, but
  // still serves lookups and erases. The successor has what is live now, and no thread yet.
  std::unique_ptr<Engine> HandOver(EnginePlan plan);
  // Kills the entries that have died in `predecessor` since it handed over.
  void CatchUpWith(Engine& predecessor);
  Status StartThread();

  const FlashOptions& options() const { return options_; }
  Index& index() { return index_; }
  Reader& reader() { return reader_; }
  Intake& intake() { return intake_; }
  LogWriter& writer() { return writer_; }
  Checkpointer& checkpointer() { return checkpointer_; }
  const std::optional<std::string>& recovered_tag() const { return recovered_.tag; }
  uint64_t capacity_bytes() const { return capacity_bytes_; }

  // A little of what is due. True if there may be more.
  bool Work();
  void WakeWriter() { background_.Wake(); }
  void AddSizesTo(FlashStatistics& statistics) const;

 private:
  Engine(const FlashOptions& options, const FlashEnvironment& environment, const Services& services,
         OpenedVolumes opened);

  bool WaitForBuffer();
  void CheckpointWithoutRows() {
    checkpointer_.TakeCheckpoint([] { return std::string(); });
  }

  const FlashOptions options_;
  const FlashEnvironment& environment_;
  const Services services_;
  OpenedVolumes opened_;
  const uint64_t slot_count_;
  const uint64_t capacity_bytes_;
  Index index_;
  Recovered recovered_;
  Appraiser appraiser_;
  WriteBuffers buffers_;
  LogWriter writer_;
  Checkpointer checkpointer_;
  Reader reader_;
  Intake intake_;
  bool handed_over_ = false;
  BackgroundTask background_;
};

}  // namespace warmstone
