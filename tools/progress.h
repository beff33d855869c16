#pragma once

#include <functional>
#include <string>

#include "util/threads.h"

namespace warmstone {

// While it lives, keeps a line such as "compacting: 1.2 GiB read, 14 s" on the standard error, if
// that is a terminal. Quick work shows nothing.
class Progress {
 public:
  // Both functions run on another thread. With `stop`, an interrupt such as Ctrl-C calls that
  // instead of ending the process.
  explicit Progress(std::string activity, std::function<std::string()> describe = {},
                    std::function<void()> stop = {});
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  void Tick();

  const std::string activity_;
  const std::function<std::string()> describe_;
  std::function<void()> stop_;
  const TimePoint start_ = std::chrono::steady_clock::now();
  BackgroundTask task_;
};

}  // namespace warmstone
