#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/row_key.h"
#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Finds out how far flash would compress each table's rows, even where there is no flash. Readers
// only copy rows, up to a bound. Safe from many threads.
class RowTrials {
 public:
  struct Result {
    std::string table;
    uint64_t rows = 0;
    uint64_t bytes = 0;             // With their keys.
    uint64_t compressed_bytes = 0;  // Without, for flash holds none.
  };

  // Whether more rows would teach no more.
  static bool IsFull(uint64_t rows, uint64_t bytes) { return rows >= 256 || bytes >= 256 * kKiB; }

  void Add(const std::string& table, const RowKey& row, std::string_view value);
  // For the tables that have new rows, in about a millisecond each. Those of a trial that is not
  // full stay for the next.
  std::vector<Result> Run();

 private:
  static constexpr size_t kMaxBytes = kMiB;

  struct Batch {
    std::map<uint64_t, std::string> values;  // By the hashes of their rows.
    size_t value_bytes = 0;
    size_t key_bytes = 0;
    bool has_grown = false;

    size_t bytes() const { return value_bytes + key_bytes; }
    size_t memory_bytes() const;
    bool full() const { return IsFull(values.size(), bytes()); }
  };

  Mutex mutex_;
  std::map<std::string, Batch> batches_ GUARDED_BY(mutex_);
  size_t memory_bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
