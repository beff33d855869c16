#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "util/clock.h"
#include "warmstone/operations.h"

namespace warmstone {

// Holds a backup's reads to its rate, reports its progress, and hears when it should stop. It
// borrows `options`. One thread at a time.
class CopyPace {
 public:
  CopyPace(const BackupOptions& options, std::function<Status()> check_open)
      : options_(options), check_open_(std::move(check_open)) {}

  void Begin(uint64_t total_bytes) { total_bytes_ = total_bytes; }
  // A file that is read twice counts once.
  void BeginFile(uint64_t bytes) { end_of_file_bytes_ = done_bytes_ + bytes; }
  // Returns when that read may begin. These two fail with kCancelled, or as `check_open` does.
  Status BeforeRead(uint64_t bytes);
  Status Report() const;

 private:
  const BackupOptions& options_;
  const std::function<Status()> check_open_;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t end_of_file_bytes_ = 0;
  TimePoint last_read_ = SystemClock().Now();  // When it was due.
};

}  // namespace warmstone
