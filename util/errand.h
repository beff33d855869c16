#pragma once

#include <functional>
#include <future>
#include <thread>

#include "util/clock.h"
#include "warmstone/status.h"

namespace warmstone {

// Runs one function on a thread, for a caller who may have to give up on it. One thread at a time.
class Errand {
 public:
  Errand() = default;
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  // Leaves the thread behind, unless Await() has returned true.
  ~Errand();

  // Fails if there is no thread to be had. An exception from `work` only ends it.
  Status Start(std::function<void()> work);
  // Whether the work has ended by then. Requires a successful Start().
  bool Await(Duration patience);

 private:
  std::future<void> ended_;
  std::thread thread_;
};

}  // namespace warmstone
