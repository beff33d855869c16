#pragma once

#include "util/clock.h"

namespace warmstone {

// Runs like the machine's clock, and can skip what a test would otherwise wait for.
class SkippingClock final : public Clock {
 public:
  TimePoint Now() const override { return SystemClock().Now() + skipped_.Now().time_since_epoch(); }
  void Skip(Duration time) { skipped_.Advance(time); }

 private:
  ManualClock skipped_;
};

}  // namespace warmstone
