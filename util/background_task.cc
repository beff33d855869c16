#include "util/background_task.h"

#include "util/guard.h"
#include "util/start_thread.h"

namespace warmstone {

Status BackgroundTask::Start(const char* name, Duration period, std::function<bool()> work) {
  return StartThread(thread_, name, [this, period, work = std::move(work)] { Run(period, work); });
}

void BackgroundTask::Wake() {
  {
    const MutexLock lock(mutex_);
    woken_ = true;
  }
  wake_.notify_one();
}

void BackgroundTask::Stop() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void BackgroundTask::Run(Duration period, const std::function<bool()>& work) {
  MutexLock lock(mutex_);
  while (true) {
    wake_.wait_for(lock, period, [this] { return woken_ || stopping_; });
    if (stopping_) return;
    woken_ = false;
    lock.unlock();
    bool again = false;
    IgnoringExceptions([&] { again = work(); });
    lock.lock();
    woken_ = woken_ || again;
  }
}

}  // namespace warmstone
