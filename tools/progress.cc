#include "tools/progress.h"

#include <chrono>
#include <utility>

#include "cli/console.h"

namespace warmstone {

Progress::Progress(std::string activity, std::function<std::string()> describe,
                   std::function<void()> stop)
    : activity_(std::move(activity)), describe_(std::move(describe)), stop_(std::move(stop)) {
  const bool stoppable = stop_ != nullptr;
  if (!stoppable && !ProgressIsShown()) return;
  const Status started = task_.Start("progress", std::chrono::milliseconds(200), [this] {
    Tick();
    return false;
  });
  if (started.ok() && stoppable) CatchInterrupts();
}

Progress::~Progress() {
  task_.Stop();
  ShowProgress("");
}

void Progress::Tick() {
  if (stop_ && Interrupted()) std::exchange(stop_, {})();
  const auto seconds =
      std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  if (seconds.count() == 0 || !ProgressIsShown()) return;
  ShowProgress(activity_ + ": " + (describe_ ? describe_() + ", " : "") +
               std::to_string(seconds.count()) + " s");
}

}  // namespace warmstone
