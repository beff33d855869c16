#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace warmstone {

// How far flash could shrink the data blocks of one table file. That is not at all, unless the
// table is stored without compression. Safe from many threads; a race loses a trial.
class Compressibility {
 public:
  // Tries ever fewer of the bytes that it is shown.
  void Learn(std::string_view data);

  // Whether it is worth decompressing at each hit.
  bool pays() const { return ratio_.load(std::memory_order_relaxed) < kRatioThatPays; }
  // About what flash would store.
  uint64_t Shrunk(uint64_t bytes) const;

 private:
  static constexpr float kRatioThatPays = 7.0F / 8;

  std::atomic<uint32_t> shown_ = 0;
  std::atomic<float> ratio_ = 1;
};

}  // namespace warmstone
