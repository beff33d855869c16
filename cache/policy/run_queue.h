#pragma once

#include <optional>

#include "util/clock.h"

namespace warmstone {

// Measures how long the calling thread is ready to run and has no processor. That takes a few
// microseconds at each end, so it does so only if asked.
class RunQueueTimer {
 public:
  explicit RunQueueTimer(bool measures);

  // Since it was made. None unless it measures, and 0 where the kernel does not tell.
  std::optional<Duration> waited() const;

 private:
  std::optional<Duration> start_;
};

}  // namespace warmstone
