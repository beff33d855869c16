#pragma once

#include <atomic>
#include <map>
#include <string>
#include <utility>

#include "util/counter.h"
#include "util/mutex.h"
#include "warmstone/flash_options.h"
#include "warmstone/statistics.h"

namespace warmstone {

// As in FlashStatistics.
struct RefillProgress {
  std::atomic<uint64_t> running = 0;
  std::atomic<uint64_t> listed_entries = 0;
  std::atomic<uint64_t> restored_entries = 0;
};

// Where every part of the flash cache reports: its counters and its log. Safe from many threads.
class Monitor {
 public:
  explicit Monitor(LogFunction log) : log_(std::move(log)) {}

  void Log(LogLevel level, const std::string& message) const {
    if (log_) log_(level, message);
  }
  // Also keeps it as FlashStatistics::last_error.
  void LogError(const std::string& message) {
    RememberError(message);
    Log(LogLevel::kError, message);
  }
  void RememberError(const std::string& message) {
    const MutexLock lock(mutex_);
    last_error_ = message;
  }

  // `path` is as FlashOptions has it. Bytes and errors count in the totals too.
  void NoteDeviceOpened(const std::string& path) {
    const MutexLock lock(mutex_);
    devices_.try_emplace(path);
  }
  void NoteWritten(const std::string& path, uint64_t bytes) {
    bytes_written.Add(bytes);
    const MutexLock lock(mutex_);
    devices_[path].bytes_written += bytes;
  }
  void NoteIoError(const std::string& path) {
    io_errors.Add();
    const MutexLock lock(mutex_);
    ++devices_[path].io_errors;
  }

  // Also to the devices that `statistics` lists.
  void AddCountsTo(FlashStatistics& statistics) const;

  // As in FlashStatistics.
  Counter hits, row_hits, misses, bypassed;
  Counter admitted, refused_by_admission, refused_by_budget, refused_too_large, dropped;
  Counter evicted, reinserted;
  Counter bytes_read, bytes_written;
  Counter io_errors, damaged_entries;
  RefillProgress refill;
  LatencyCounter<> read_latencies;

 private:
  struct DeviceCounts {
    TimePoint opened = SystemClock().Now();
    uint64_t bytes_written = 0;
    uint64_t io_errors = 0;
  };

  const LogFunction log_;
  mutable Mutex mutex_;
  std::string last_error_ GUARDED_BY(mutex_);
  std::map<std::string, DeviceCounts> devices_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
