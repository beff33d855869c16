// What goes into and comes out of the long operations, warming and checking: plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

// Called often, on the caller's thread, with done_bytes <= total_bytes. The total can change as
// compaction replaces files. Returning false cancels the work. It may use the store, but must
// neither close it nor throw.
using ProgressFunction = std::function<bool(uint64_t done_bytes, uint64_t total_bytes)>;

struct WarmOptions {
  std::optional<std::string> lower_bound{};  // Inclusive.
  std::optional<std::string> upper_bound{};  // Exclusive.
  ProgressFunction progress{};
};

struct WarmResult {
  // Whether all of the range is on flash. If not, it was cancelled, or flash could not take it all.
  bool complete() const { return !cancelled && warmed_bytes == total_bytes; }

  uint64_t total_bytes = 0;   // What reads of the range need of the table's files, as stored.
  uint64_t warmed_bytes = 0;  // The part of that on flash now, whether or not it was before.
  bool cancelled = false;
};

struct DamagedFile {
  std::string table;  // Empty for a backup's files that are no one table's, such as its log.
  std::string path;
  Status problem;  // kNotFound if it is missing, and otherwise mostly kCorruption or kIoError.
};

struct CheckResult {
  bool sound() const { return !cancelled && damaged.empty(); }

  uint64_t files = 0;  // Those checked, the damaged ones included.
  uint64_t bytes = 0;  // Their size.
  std::vector<DamagedFile> damaged;
  bool cancelled = false;
};

}  // namespace warmstone
