#pragma once

#include <cstddef>
#include <iterator>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "bench/dss/operators/record_buffer.h"
#include "util/errors.h"

namespace warmstone::tpch {

// A Sorter that keeps only the first `count` records, in memory.
class TopN {
 public:
  explicit TopN(size_t count) : count_(count) {}

  // Safe from many threads.
  Status Add(std::string_view key, std::string_view value, size_t /*worker*/) {
    const std::lock_guard lock(mutex_);
    if (kept_.size() == count_) {
      if (count_ == 0) return {};
      const auto last = std::prev(kept_.end());
      if (!(Record{key, value} < Record{last->first, last->second})) return {};
      kept_.erase(last);
    }
    kept_.emplace(key, value);
    return {};
  }

  Status Drain(RecordSink sink) const {
    for (const auto& [key, value] : kept_) WARMSTONE_RETURN_IF_ERROR(sink(key, value));
    return {};
  }

 private:
  const size_t count_;
  std::mutex mutex_;
  std::multiset<std::pair<std::string, std::string>> kept_;
};

}  // namespace warmstone::tpch
