#pragma once

#include <atomic>
#include <cstdint>

namespace warmstone::stress {

template <typename T>
void RaiseTo(std::atomic<T>& target, T value) {
  for (T old = target; old < value && !target.compare_exchange_weak(old, value);) {
  }
}

// What a number in the store, which only rises by one, can be. Part of the Model.
struct RisingCount {
  std::atomic<int64_t> begun = 0;
  std::atomic<int64_t> acknowledged = 0;
  std::atomic<int64_t> durable = 0;
};

struct LedgerRecord {
  RisingCount increments;  // By transactions.
  RisingCount additions;   // To a counter.
  std::atomic<bool> power_lost = false;
};

}  // namespace warmstone::stress
