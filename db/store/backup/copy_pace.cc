#include "db/store/backup/copy_pace.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "util/errors.h"

namespace warmstone {

Status CopyPace::BeforeRead(uint64_t bytes) {
  constexpr Duration kLongestPause = std::chrono::milliseconds(50);
  const uint64_t rate = options_.bytes_per_second;
  const std::chrono::nanoseconds cost(rate == 0 ? 0 : bytes * std::nano::den / rate);
  // Time that was not used is not saved up.
  last_read_ = std::max(last_read_ + cost, SystemClock().Now());
  while (true) {
    WARMSTONE_RETURN_IF_ERROR(Report());
    const Duration wait = last_read_ - SystemClock().Now();
    if (wait <= Duration::zero()) break;
    std::this_thread::sleep_for(std::min(wait, kLongestPause));
  }
  done_bytes_ = std::min(done_bytes_ + bytes, end_of_file_bytes_);
  return {};
}

Status CopyPace::Report() const {
  if (options_.progress && !options_.progress(done_bytes_, total_bytes_)) {
    return {StatusCode::kCancelled, "the backup was cancelled"};
  }
  return check_open_();
}

}  // namespace warmstone
