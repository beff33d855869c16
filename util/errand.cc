#include "util/errand.h"

#include <utility>

#include "util/guard.h"
#include "util/start_thread.h"

namespace warmstone {

Errand::~Errand() {
  if (thread_.joinable()) thread_.detach();
}

Status Errand::Start(std::function<void()> work) {
  return Contained([&] {
    std::packaged_task<void()> task(std::move(work));
    ended_ = task.get_future();
    return StartThread(thread_, "warmstone:aside", std::move(task));
  });
}

bool Errand::Await(Duration patience) {
  if (ended_.wait_for(patience) != std::future_status::ready) return false;
  if (thread_.joinable()) thread_.join();
  return true;
}

}  // namespace warmstone
