#pragma once

#include <cstdint>
#include <string>

#include "bench/kv/key_chooser.h"

namespace warmstone {

// The flags that shape the key-value benchmarks, with db_bench's names and defaults.
struct KvFlags {
  int64_t num = 1'000'000;
  int64_t writes = -1;   // For each thread. Negative means `num`.
  int64_t deletes = -1;  // The same.

  uint64_t key_size = 16;
  uint64_t value_size = 100;
  int64_t batch_size = 1;
  double compression_ratio = 0.5;
  int64_t readwritepercent = 90;
  int64_t seek_nexts = 0;
  uint64_t benchmark_write_rate_limit = 0;
  bool sync = false;
  bool disable_wal = false;

  KeyChoice key_choice;
  std::string trace;
  int64_t trace_limit = 0;
  bool trace_scatter = false;
};

}  // namespace warmstone
