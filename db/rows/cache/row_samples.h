#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/row_key.h"
#include "util/mutex.h"

namespace warmstone {

// Gathers values of each table into batches to train on, in bounded memory. Safe from many threads.
class RowSamples {
 public:
  static constexpr size_t kBatchRows = 256;

  struct Batch {
    uint32_t table_id = 0;
    std::vector<std::string> values;  // Of different rows. Only the beginning of a long one.
  };

  explicit RowSamples(size_t most_bytes) : most_bytes_(most_bytes) {}

  // Returns whether that has made a batch ready.
  bool Add(const RowKey& row, std::string_view value);
  std::optional<Batch> TakeReady();
  void Forget(const std::function<bool(uint32_t table_id)>& is_unwanted);
  size_t bytes() const;

 private:
  struct Gathered {
    std::vector<std::string> values;
    std::vector<uint64_t> row_hashes;
    size_t bytes = 0;
    bool ready = false;
  };

  const size_t most_bytes_;
  mutable Mutex mutex_;
  std::map<uint32_t, Gathered> tables_ GUARDED_BY(mutex_);
  size_t bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
