#include "db/blocks/compressibility.h"

#include <bit>
#include <string>

#include "cache/format/compression.h"

namespace warmstone {

void Compressibility::Learn(std::string_view data) {
  constexpr uint32_t kLastTrial = 256;
  constexpr size_t kMostTriedBytes = 16 << 10;
  if (data.empty() || shown_.load(std::memory_order_relaxed) >= kLastTrial) return;
  const uint32_t count = ++shown_;
  if (!std::has_single_bit(count)) return;
  data = data.substr(0, kMostTriedBytes);
  std::string compressed;
  const size_t bytes = CompressValue(data, compressed) ? compressed.size() : data.size();
  const float ratio = static_cast<float>(bytes) / static_cast<float>(data.size());
  const float mean = ratio_.load(std::memory_order_relaxed);
  ratio_.store(mean + (ratio - mean) / static_cast<float>(std::bit_width(count)),
               std::memory_order_relaxed);
}

uint64_t Compressibility::Shrunk(uint64_t bytes) const {
  const float ratio = pays() ? ratio_.load(std::memory_order_relaxed) : 1;
  return static_cast<uint64_t>(static_cast<float>(bytes) * ratio);
}

}  // namespace warmstone
