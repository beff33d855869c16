#include "cache/policy/run_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "device/file_io.h"

namespace warmstone {
namespace {

// The file has the nanoseconds that the thread has run, and then those that it has waited.
Duration RunQueueTimeOfThread() {
  const Descriptor file(::open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
  std::array<char, 64> text{};
  if (file.get() < 0 || ::read(file.get(), text.data(), text.size()) <= 0) return {};
  const std::string_view line(text.data(), text.size());
  Duration::rep nanoseconds = 0;
  std::from_chars(text.data() + (line.find(' ') + 1), text.data() + text.size(), nanoseconds);
  return Duration(nanoseconds);
}

}  // namespace

RunQueueTimer::RunQueueTimer(bool measures) {
  if (measures) start_ = RunQueueTimeOfThread();
}

std::optional<Duration> RunQueueTimer::waited() const {
  if (!start_) return std::nullopt;
  return std::max(RunQueueTimeOfThread() - *start_, Duration());
}

}  // namespace warmstone
