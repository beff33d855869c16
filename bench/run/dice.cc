#include "bench/run/dice.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "warmstone/options.h"

namespace warmstone {
namespace {

// Beyond this, every rank but the first is rarer than a double can tell.
constexpr double kSteepestTheta = 64;

int BitsFor(uint64_t count) { return 64 - std::countl_zero((count - 1) | 1U); }

// `value` rounded into [1, most].
uint64_t RoundWithin(double value, uint64_t most) {
  if (!(value < static_cast<double>(most))) return most;
  return std::clamp<uint64_t>(static_cast<uint64_t>(std::round(value)), 1, most);
}

constexpr std::string_view kAlphanumerics =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::string RandomCharacters(Dice& dice, std::string_view alphabet, int64_t bytes) {
  std::string text(bytes, ' ');
  for (char& byte : text) byte = dice.Pick(alphabet);
  return text;
}

std::string MakeProse() {
  Dice dice(0);
  std::vector<std::string> words(512);
  for (std::string& word : words) {
    word = RandomCharacters(dice, kAlphanumerics.substr(10, 26), dice.Between(3, 11)) + ' ';
  }
  const ZipfSampler ranks(words.size(), 1);
  std::string prose;
  while (prose.size() < kMiB) prose += words[ranks.Draw(dice)];
  return prose;
}

}  // namespace

std::string Dice::Alphanumeric(int64_t least_bytes, int64_t most_bytes) {
  return RandomCharacters(*this, kAlphanumerics, Between(least_bytes, most_bytes));
}

std::string Dice::Digits(int64_t bytes) {
  return RandomCharacters(*this, kAlphanumerics.substr(0, 10), bytes);
}

std::string_view Dice::Excerpt(std::string_view text, int64_t least_bytes, int64_t most_bytes) {
  const auto bytes = static_cast<size_t>(Between(least_bytes, most_bytes));
  return text.substr(Below(text.size() - bytes), bytes);
}

std::string Dice::Words(int64_t least_bytes, int64_t most_bytes) {
  static const std::string prose = MakeProse();
  return std::string(Excerpt(prose, least_bytes, most_bytes));
}

Permutation::Permutation(uint64_t count, uint64_t variant)
    : count_(count),
      mask_(~uint64_t{0} >> (64 - BitsFor(count))),
      fold_bits_((BitsFor(count) + 1) / 2) {
  Dice dice(variant);
  for (uint64_t& key : round_keys_) key = dice.Next();
}

uint64_t Permutation::operator()(uint64_t index) const {
  // Each step can be undone, so the rounds shuffle the next power of two. Following that shuffle
  // until it comes back below the count, under two turns on average, shuffles [0, count).
  do {
    for (const uint64_t key : round_keys_) {
      index = ((index + key) * 0xbf58476d1ce4e5b9) & mask_;
      index ^= index >> fold_bits_;
    }
  } while (index >= count_);
  return index;
}

ZipfSampler::ZipfSampler(uint64_t count, double theta)
    : count_(count),
      theta_(std::min(theta, kSteepestTheta)),
      least_area_(Area(1.5) - 1),
      most_area_(Area(static_cast<double>(count) + 0.5)),
      sure_distance_(2 - InverseArea(Area(2.5) - std::pow(2, -theta_))) {}

double ZipfSampler::Area(double x) const {
  const double power = 1 - theta_;
  return power == 0 ? std::log(x) : std::expm1(power * std::log(x)) / power;
}

double ZipfSampler::InverseArea(double area) const {
  const double power = 1 - theta_;
  return std::exp(power == 0 ? area : std::log1p(std::max(power * area, -1.0)) / power);
}

uint64_t ZipfSampler::Draw(Dice& dice) const {
  // The strip of the curve around rank k is a little larger than k's weight. A point in the excess
  // is drawn again.
  while (true) {
    const double area = least_area_ + dice.Fraction() * (most_area_ - least_area_);
    const double x = InverseArea(area);
    const uint64_t rank = RoundWithin(x, count_);
    const auto k = static_cast<double>(rank);
    if (k - x <= sure_distance_ || area >= Area(k + 0.5) - std::pow(k, -theta_)) return rank - 1;
  }
}

WeightedChoice::WeightedChoice(std::vector<double> weights) : sums_(std::move(weights)) {
  std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
}

size_t WeightedChoice::Draw(Dice& dice) const {
  const double point = dice.Fraction() * sums_.back();
  return std::upper_bound(sums_.begin(), sums_.end() - 1, point) - sums_.begin();
}

KeyChooser::KeyChooser(uint64_t count, const KeyChoice& choice)
    : count_(count),
      choice_(choice),
      hot_count_(RoundWithin(static_cast<double>(count) * choice.hotspot_data_fraction, count)),
      ranks_(count, choice.zipf_theta),
      scatter_(count, choice.hot_set) {}

uint64_t KeyChooser::Draw(Dice& dice) const {
  switch (choice_.distribution) {
    case KeyDistribution::kZipf: return scatter_(ranks_.Draw(dice));
    case KeyDistribution::kLatest: return count_ - 1 - ranks_.Draw(dice);
    case KeyDistribution::kHotspot: {
      const bool hot = hot_count_ == count_ || dice.Fraction() < choice_.hotspot_op_fraction;
      return scatter_(hot ? dice.Below(hot_count_) : hot_count_ + dice.Below(count_ - hot_count_));
    }
    case KeyDistribution::kUniform: break;
  }
  return dice.Below(count_);
}

}  // namespace warmstone
