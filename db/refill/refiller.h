#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "db/refill/recorder.h"
#include "util/fork.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {

// The thread that keeps one database's record of what is hot, and refills from it a flash device
// that has come empty. Its failures are only logged. In a forked child it does nothing. Safe from
// many threads.
class Refiller {
 public:
  // While the database's lock is held. A refill that is due shows in the statistics at once.
  explicit Refiller(RefillHost host);
  Refiller(const Refiller&) = delete;
  Refiller& operator=(const Refiller&) = delete;
  ~Refiller();

  // Waits only for the read or the write that is under way. The host's rows are not used after it.
  void Stop();
  // Stops, and brings a small record up to date. The flash is still open, and the lock held.
  void Finish();

 private:
  using Devices = Recorder::Devices;

  bool Work();
  // The generations of the working devices that wait for a refill.
  std::vector<uint64_t> EmptyDevices(Devices devices) const;
  // False if it was interrupted.
  bool Refill(Devices devices, const std::vector<uint64_t>& generations);
  void ShowRunning(bool running);

  const ForkStamp stamp_;
  const RefillHost host_;
  std::atomic<bool> stopping_ = false;
  Mutex stop_mutex_;

  // These are the thread's, until it has stopped.
  Recorder recorder_{host_};
  std::vector<uint64_t> refilled_generations_;
  TimePoint next_write_;
  bool shows_running_ = false;

  std::unique_ptr<BackgroundTask> task_ = std::make_unique<BackgroundTask>();
};

}  // namespace warmstone
