#include "util/background_task.h"

#include <pthread.h>

#include "util/errors.h"

namespace warmstone {

Status BackgroundTask::Start(const char* name, Duration period, std::function<bool()> work) {
  try {
    thread_ = std::thread([this, period, work = std::move(work)] { Run(period, work); });
  } catch (const std::system_error& error) {
    return ErrnoStatus(std::string("starting thread ") + name, error.code().value());
  }
  pthread_setname_np(thread_.native_handle(), name);
  return {};
}

void BackgroundTask::Wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  wake_.notify_one();
}

void BackgroundTask::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void BackgroundTask::Run(Duration period, const std::function<bool()>& work) {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait_for(lock, period, [this] { return woken_ || stopping_; });
    if (stopping_) return;
    woken_ = false;
    lock.unlock();
    const bool again = work();
    lock.lock();
    woken_ = woken_ || again;
  }
}

}  // namespace warmstone
