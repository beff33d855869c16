// What the micro-benchmarks share.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "util/coding.h"
#include "util/hash.h"
#include "warmstone/status.h"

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

// Numbers below a limit in no order, and different ones for each thread.
class RandomNumbers {
 public:
  RandomNumbers(uint64_t limit, const benchmark::State& state)
      : limit_(limit), draws_(static_cast<uint64_t>(state.thread_index()) << 48) {}
  uint64_t Next() { return HashToRange(Mix64(++draws_), limit_); }

 private:
  uint64_t limit_;
  uint64_t draws_;
};

// A new directory in $TMPDIR, which therefore chooses the device. Empty if it cannot be made.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code ignored;
    path_ = std::filesystem::temp_directory_path(ignored) / "warmstone_micro.XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) path_.clear();
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  // Nothing can be made under the empty path's stand-in.
  std::string operator/(const char* name) const {
    return (path_.empty() ? "/dev/null" : path_) + "/" + name;
  }

 private:
  std::string path_;
};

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
