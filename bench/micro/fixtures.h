// What the micro-benchmarks share.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "bench/run/dice.h"
#include "bench/run/scratch_space.h"
#include "util/coding.h"

namespace warmstone {

inline constexpr size_t kRowValueBytes = 100;

// Sixteen bytes that stand for a number, made without allocating.
class NumberedKey {
 public:
  explicit NumberedKey(uint64_t number) {
    StoreFixed(bytes_, Mix64(number));
    StoreFixed(bytes_ + sizeof number, number);
  }
  std::string_view view() const { return {bytes_, sizeof bytes_}; }

 private:
  char bytes_[2 * sizeof(uint64_t)];
};

// A new directory in $TMPDIR, which therefore chooses the device. If it cannot be made, nothing can
// be made under the path that stands in.
inline std::string NewTemporaryDirectory(ScratchSpace& scratch) {
  std::error_code ignored;
  return scratch.NewDirectoryIn(std::filesystem::temp_directory_path(ignored))
      .value_or("/dev/null");
}

// Marks the benchmark as failed unless `status` is OK.
inline bool Succeeded(benchmark::State& state, const Status& status) {
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
  return status.ok();
}

// Reports how many iterations found what they looked for, so that a time is not taken on trust.
inline void ReportFound(benchmark::State& state, uint64_t found) {
  state.counters["found"] = {static_cast<double>(found), benchmark::Counter::kAvgIterations};
}

}  // namespace warmstone
