#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "test/support/catch.h"

namespace warmstone {

// Each thread calls `work` with its number so many times, or until that fails.
inline void InThreads(int threads, int times, const std::function<Status(int)>& work) {
  std::vector<std::future<Status>> outcomes(threads);
  for (int thread = 0; thread < threads; ++thread) {
    outcomes[thread] = std::async(std::launch::async, [&, thread] {
      Status status;
      for (int time = 0; time < times && status.ok(); ++time) status = work(thread);
      return status;
    });
  }
  for (std::future<Status>& outcome : outcomes) CHECK_OK(outcome.get());
}

// For background work.
inline bool ComesTrue(const std::function<bool()>& condition) {
  for (int looks = 0; looks < 6000 && !condition(); ++looks)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return condition();
}

}  // namespace warmstone
