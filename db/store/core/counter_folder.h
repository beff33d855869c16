// RocksDB keeps every addition to a counter until a flush, and each read sums them all. So a
// counter that is both added to and read would get ever slower. This puts its sum in their place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "util/threads.h"

namespace warmstone::internal {

class Writer;

// Its thread starts when it first has work. Safe from many threads.
class CounterFolder {
 public:
  static constexpr size_t kLongMerge = 64;

  explicit CounterFolder(Writer& store) : store_(store) {}

  // The counter may have had so many additions. It does no I/O.
  void Note(uint32_t table_id, std::string_view key);
  // For good, before the database closes.
  void Stop();

 private:
  Result<bool> Work();
  Status Fold(uint32_t table_id, const std::string& key);

  Writer& store_;
  Mutex mutex_;
  std::set<std::pair<uint32_t, std::string>> queue_ GUARDED_BY(mutex_);
  bool has_thread_ GUARDED_BY(mutex_) = false;
  bool stopped_ GUARDED_BY(mutex_) = false;
  BackgroundTask background_;
};

}  // namespace warmstone::internal
