#include "db/blocks/warming/key_scale.h"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace warmstone {

KeyScale::KeyScale(const TableIndex& index) {
  constexpr size_t kMaxPositions = 1024;
  std::vector<std::bitset<256>> seen;
  for (size_t block = 0; block < index.size(); ++block) {
    const std::string_view key = index.separator(block).substr(0, kMaxPositions);
    if (seen.size() < key.size()) seen.resize(key.size());
    for (size_t at = 0; at < key.size(); ++at) seen[at].set(static_cast<uint8_t>(key[at]));
  }
  digits_.resize(seen.size());
  for (size_t at = 0; at < seen.size(); ++at) {
    for (size_t byte = 0; byte < seen[at].size(); ++byte) {
      if (seen[at][byte]) digits_[at].push_back(static_cast<uint8_t>(byte));
    }
  }
}

std::string KeyScale::Between(std::string_view from, std::string_view to, double fraction) const {
  constexpr uint64_t kEnoughNumbers = uint64_t{1} << 44;  // With a digit more, a double is exact.
  const size_t begin = std::ranges::mismatch(from, to).in1 - from.begin();
  size_t end = begin;
  for (uint64_t numbers = 1; end < digits_.size() && numbers < kEnoughNumbers; ++end) {
    numbers *= digits_[end].size();
  }
  const auto first = static_cast<double>(NumberOf(from, begin, end));
  const auto last = static_cast<double>(NumberOf(to, begin, end));
  const double step = std::ceil(std::abs(last - first) * fraction);
  auto number = static_cast<uint64_t>(first + std::copysign(step, last - first));

  std::string key(from.substr(0, begin));
  key.resize(end);
  for (size_t at = end; at-- > begin; number /= digits_[at].size()) {
    key[at] = static_cast<char>(digits_[at][number % digits_[at].size()]);
  }
  const bool is_between = std::min(from, to) < key && key < std::max(from, to);
  return is_between ? key : std::string(to);
}

uint64_t KeyScale::NumberOf(std::string_view key, size_t begin, size_t end) const {
  uint64_t number = 0;
  for (size_t at = begin; at < end; ++at) {
    const std::vector<uint8_t>& digits = digits_[at];
    const auto byte = static_cast<uint8_t>(at < key.size() ? key[at] : 0);
    number = number * digits.size() + (std::ranges::lower_bound(digits, byte) - digits.begin());
  }
  return number;
}

}  // namespace warmstone
