#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "cache/common/monitor.h"
#include "cache/format/layout.h"
#include "cache/policy/back_off.h"
#include "cache/policy/write_budget.h"
#include "device/device.h"
#include "util/mutex.h"

namespace warmstone {

// What the parts of one flash cache share. All of it outlives them.
struct Services {
  const Clock& clock;
  Monitor& monitor;
  WriteBudget& budget;
  const DiskLatency& disk_latency;
};

// One flash device in service: its layout, its counts and its health. After a failed write it takes
// no more writes; after a time-out, or several failed reads in a row, no reads either. Probe() puts
// it back in service, with ever longer pauses while it keeps failing. Safe from many threads.
class Volume {
 public:
  // `path` is as FlashOptions has it.
  Volume(std::string path, std::unique_ptr<Device> device, const Layout& layout,
         const Services& services);

  const std::string& path() const { return path_; }
  const std::string& name() const { return device_->name(); }
  const Layout& layout() const { return layout_; }
  BackOff& back_off() { return back_off_; }
  bool readable() const { return readable_.load(std::memory_order_relaxed); }
  bool writable() const { return writable_.load(std::memory_order_relaxed); }
  // More than one read has failed since the last that worked.
  bool keeps_failing_reads() const { return failed_reads_ > 1; }

  // These fail at once while the volume is out of service.
  bool Read(uint64_t offset, std::span<char> into);
  void ReadBatch(std::span<ReadRequest> requests);
  bool Write(uint64_t offset, std::string_view bytes);
  bool Sync() { return writable() && NoteWrite(device_->Sync()); }

  // Counts entries that were read and failed their checks. Logs the first time only.
  void NoteDamage(uint64_t entries = 1);

  // Tries a failed device again, if it is time to. One thread at a time.
  void Probe();

 private:
  bool NoteRead(const Status& status, size_t bytes);
  bool NoteWrite(const Status& status);
  void TakeOutOfService(const Status& cause, bool reads_too);

  const std::string path_;
  const std::unique_ptr<Device> device_;
  const Layout layout_;
  const Services services_;
  BackOff back_off_;
  std::atomic<bool> readable_ = true;
  std::atomic<bool> writable_ = true;
  std::atomic<bool> damage_logged_ = false;
  std::atomic<int> failed_reads_ = 0;

  Mutex mutex_;
  TimePoint probe_at_ GUARDED_BY(mutex_);
  Duration pause_ GUARDED_BY(mutex_){};
};

}  // namespace warmstone
