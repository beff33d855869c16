// Stretches the load of the flash index, and tallies what really happened during it, and during a
// refill.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>

#include "device/device.h"
#include "test/stress/shared.h"
#include "warmstone/store.h"

namespace warmstone::stress {

// For the devices of one run. Safe from many threads.
class FlashWatch {
 public:
  // With no delay, it watches no load.
  FlashWatch(Shared& shared, std::chrono::milliseconds loader_read_delay);

  // The device must not outlive this.
  std::unique_ptr<Device> Wrap(std::unique_ptr<Device> device);

  // Whether FlashStatistics::devices_loading is above 0, and has been whenever it was asked.
  bool StillLoading(const Store& store);
  // Once the write has returned.
  void NoteWrite(const Store& store, std::span<const Change> changes);
  // Pages of rows. It lacks those of a device that is read on its watchdog's threads.
  static uint64_t PagesReadByThisThread();

 private:
  class WatchedDevice;

  void DelayIfLoading(uint64_t offset);

  Shared& shared_;
  const std::chrono::milliseconds loader_read_delay_;
  std::atomic<bool> loading_;
  std::atomic<bool> refilling_ = true;  // Until it is seen not to be.
  // They count once the load is seen to have outlasted them.
  std::atomic<uint64_t> new_checkpoints_ = 0;
};

}  // namespace warmstone::stress
