#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "warmstone/table.h"

namespace warmstone::internal {

// The rows for which one run of a transaction had to wait, kept for the next. Many transactions can
// push each other's rows out of a small cache, and every wait invites another conflict.
struct SlowReads {
  void Add(std::string flat_key, const std::string& value) {
    bytes += flat_key.size() + value.size();
    if (bytes <= kMostBytes) values.emplace(std::move(flat_key), value);
  }

  static constexpr uint64_t kMostBytes = 256 * kKiB;

  std::map<std::string, std::string> values;
  uint64_t bytes = 0;
  Snapshot moment;  // At which it was overtaken, and all of them were so.
};

}  // namespace warmstone::internal
