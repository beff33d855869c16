#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "db/metrics/meter.h"
#include "util/fork.h"
#include "util/mutex.h"
#include "util/threads.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Saves one meter's statistics in the directory of each database that is being written, from a
// thread that runs while there are any. A failure is only logged. In a forked child it does
// nothing. Safe from many threads.
class Saver {
 public:
  // Returns nothing once the owner has begun to close. It must not wait for a caller of End().
  using Source = std::function<std::optional<Statistics>()>;

  // The first save comes after one `tick`, and the others at least five apart.
  Saver(std::shared_ptr<const Meter> meter, Source source, LogFunction log,
        Duration tick = std::chrono::seconds(1))
      : meter_(std::move(meter)), source_(std::move(source)), log_(std::move(log)), tick_(tick) {}
  ~Saver() {
    if (stamp_.inherited()) static_cast<void>(task_.release());  // Its thread is not here to join.
  }

  // While the database's lock is held. `directory` is absolute.
  void Begin(const std::string& directory);
  // Saves `last`, or else the source's. Removes the file if the database has been destroyed.
  void End(const std::string& directory, std::optional<Statistics> last);
  // For a process that exits with its databases open.
  void SaveNow();

 private:
  struct Target {
    uint64_t requests_at_begin = 0;
    std::optional<uint64_t> saved_changes;
    bool failing = false;
  };

  void SaveAll() REQUIRES(mutex_);
  void Save(const std::string& directory, Target& target, const Statistics& statistics,
            bool closing) REQUIRES(mutex_);

  const std::shared_ptr<const Meter> meter_;
  const Source source_;
  const LogFunction log_;
  const Duration tick_;
  const ForkStamp stamp_;

  Mutex mutex_;
  std::map<std::string, Target> targets_ GUARDED_BY(mutex_);
  uint64_t ticks_to_skip_ GUARDED_BY(mutex_) = 0;
  // Last, because its thread uses the rest.
  std::unique_ptr<BackgroundTask> task_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
