#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "util/clock.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// A thread that runs one function whenever it is woken, and at least once a period. The function
// returns true to be run again at once. Wake() is safe from many threads, at any time.
class BackgroundTask {
 public:
  BackgroundTask() = default;
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  ~BackgroundTask() { Stop(); }

  // `name` shows in top and debuggers, and has at most 15 characters.
  Status Start(const char* name, Duration period, std::function<bool()> work);
  void Wake();
  // Waits for a run that has begun.
  void Stop();

 private:
  void Run(Duration period, const std::function<bool()>& work);

  Mutex mutex_;
  std::condition_variable wake_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace warmstone
