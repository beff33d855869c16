#pragma once

#include <cstdint>

#include "util/guard.h"
#include "warmstone/operations.h"

namespace warmstone {

// Runs `work`, which returns a Status or a Result, with a stand-in for the user's `progress`. An
// exception from that cancels the work, and becomes the result.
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
template <typename Options, typename Work>
requires requires(Options options) { options.progress; }
auto WithProgress(const Options& options, const Work& work) -> decltype(work(options)) {
  return WithProgress(options.progress, [&](const ProgressFunction& contained) {
    Options changed = options;
    changed.progress = contained;
    return work(changed);
  });
}

}  // namespace warmstone
