#pragma once

#include <cstdint>

#include "util/guard.h"
#include "warmstone/operations.h"

namespace warmstone {

// Runs `work`, which returns a Result, with a stand-in for the user's `progress`. An exception from
// that cancels the work, and becomes the result.
template <typename Work>
auto WithProgress(const ProgressFunction& progress, const Work& work) -> decltype(work(progress)) {
  if (!progress) return work(progress);
  Status thrown;
  auto result = work([&](uint64_t done_bytes, uint64_t total_bytes) {
    try {
      return thrown.ok() && progress(done_bytes, total_bytes);
    } catch (...) {
      thrown = StatusOfException();
      return false;
    }
  });
  if (!thrown.ok()) return thrown;
  return result;
}

// The same, for the function in `options`.
template <typename Work>
Result<WarmResult> WithProgress(const WarmOptions& options, const Work& work) {
  return WithProgress(options.progress, [&](const ProgressFunction& contained) {
    WarmOptions changed = options;
    changed.progress = contained;
    return work(changed);
  });
}

}  // namespace warmstone
