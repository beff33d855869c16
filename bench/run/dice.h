// The one source of random choices: numbers, text, and which keys to ask for. Nothing here takes
// more time or memory for there being more keys.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "util/hash.h"

namespace warmstone {

// SplitMix64: a nanosecond a number, and the same numbers on every platform. One thread at a time.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(Mix64(seed)) {}

  uint64_t Next() { return Mix64(state_ += 0x9e3779b97f4a7c15); }
  uint64_t Below(uint64_t count) { return HashToRange(Next(), count); }
  // In [0, 1).
  double Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }
  // Both ends are included, here and below.
  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(Below(static_cast<uint64_t>(most - least) + 1));
  }
  bool Percent(int64_t chance) { return Between(1, 100) <= chance; }
  const auto& Pick(const auto& choices) { return choices[Below(choices.size())]; }

  // Random characters, which hardly compress.
  std::string Alphanumeric(int64_t least_bytes, int64_t most_bytes);
  std::string Digits(int64_t bytes);
  // From anywhere in `text`, which is longer.
  std::string_view Excerpt(std::string_view text, int64_t least_bytes, int64_t most_bytes);
  // Made-up words, which compress about as well as prose. At most 64 KiB.
  std::string Words(int64_t least_bytes, int64_t most_bytes);

 private:
  uint64_t state_;
};

// A shuffle of [0, count), chosen by `variant`. Safe from many threads.
class Permutation {
 public:
  // `count` is at least 1.
  Permutation(uint64_t count, uint64_t variant);

  // `index` is below the count.
  uint64_t operator()(uint64_t index) const;

 private:
  uint64_t count_;
  uint64_t mask_;
  int fold_bits_;
  std::array<uint64_t, 4> round_keys_ = {};
};

// Draws rank r of [0, count) with a probability in proportion to 1 / (r + 1)^theta, exactly, by the
// rejection-inversion of Hörmann and Derflinger (1996). Safe from many threads.
class ZipfSampler {
 public:
  // `count` is at least 1, and `theta` at least 0.
  ZipfSampler(uint64_t count, double theta);

  uint64_t Draw(Dice& dice) const;

 private:
  // Under the curve x^-theta, from 1 to x.
  double Area(double x) const;
  double InverseArea(double area) const;

  uint64_t count_;
  double theta_;
  double least_area_;
  double most_area_;
  double sure_distance_;
};

// Draws an index with a probability in proportion to its weight. Safe from many threads.
class WeightedChoice {
 public:
  // No weight is negative, and one is positive.
  explicit WeightedChoice(std::vector<double> weights);

  size_t Draw(Dice& dice) const;
  size_t size() const { return sums_.size(); }

 private:
  std::vector<double> sums_;
};

enum class KeyDistribution { kUniform, kZipf, kLatest, kHotspot };

struct KeyChoice {
  KeyDistribution distribution = KeyDistribution::kUniform;
  double zipf_theta = 0.99;
  // For kHotspot: this share of the keys gets that share of the operations.
  double hotspot_data_fraction = 0.2;
  double hotspot_op_fraction = 0.8;
  // Alone decides which keys are hot under kZipf and kHotspot.
  uint64_t hot_set = 0;
};

// Draws indexes below `count`, which is at least 1. Safe from many threads.
class KeyChooser {
 public:
  KeyChooser(uint64_t count, const KeyChoice& choice);

  uint64_t Draw(Dice& dice) const;

 private:
  uint64_t count_;
  KeyChoice choice_;
  uint64_t hot_count_;
  ZipfSampler ranks_;
  Permutation scatter_;
};

}  // namespace warmstone
