#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "bench/kv/records.h"
#include "bench/run/dice.h"
#include "test/support/catch.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

constexpr uint64_t kKeys = 1000;
constexpr int kDraws = 200'000;

template <typename Sampler>
std::vector<int> CountDraws(const Sampler& sampler, uint64_t seed) {
  Dice random(seed);
  std::vector<int> counts(kKeys);
  for (int i = 0; i < kDraws; ++i) ++counts.at(sampler.Draw(random));
  return counts;
}

std::vector<uint64_t> HottestKeys(const KeyChoice& choice, uint64_t seed, size_t count) {
  const std::vector<int> counts = CountDraws(KeyChooser(kKeys, choice), seed);
  std::vector<uint64_t> keys(kKeys);
  std::iota(keys.begin(), keys.end(), 0);
  std::sort(keys.begin(), keys.end(),
            [&](uint64_t a, uint64_t b) { return counts[a] > counts[b]; });
  keys.resize(count);
  return keys;
}

TEST_CASE("a key is its big-endian index, padded with zero digits") {
  using namespace std::string_literals;
  CHECK(std::string(KeyBuffer(16).Of(258)) == "\0\0\0\0\0\0\1\2"s + "00000000");
  CHECK(std::string(KeyBuffer(3).Of(0x01020304)) == "\2\3\4");
}

TEST_CASE("values repeat their share of random characters, and start over when they run out") {
  ValueSource values(100, 0.25);
  const std::string first(values.Next());
  CHECK(first[0] == ' ' + 301 * 16807 % 95);
  CHECK(first.substr(0, 75) == first.substr(25));
  CHECK(first.substr(0, 25) != values.Next().substr(0, 25));
  for (int i = 2; i < 10'486; ++i) values.Next();
  CHECK(std::string(values.Next()) == first);

  CHECK(ValueSource(3'000'001, 0).Next().size() == 3'000'001);
  CHECK(ValueSource(0, 1).Next().empty());
}

TEST_CASE("a permutation hits every index once") {
  const uint64_t count = GENERATE(1, 2, 3, 64, 65, 1000, 4097);
  const Permutation shuffle(count, TestSeed());
  std::set<uint64_t> seen;
  for (uint64_t i = 0; i < count; ++i) seen.insert(shuffle(i));
  CHECK(seen.size() == count);
  CHECK(*seen.rbegin() == count - 1);
}

TEST_CASE("the hottest keys lie apart, all over the key space") {
  const Permutation shuffle(2'000'000, 0);
  std::set<uint64_t> blocks;
  std::set<uint64_t> twentieths;
  for (uint64_t rank = 0; rank < 1000; ++rank) {
    blocks.insert(shuffle(rank) / 20);
    twentieths.insert(shuffle(rank) / 100'000);
  }
  CHECK(blocks.size() > 980);
  CHECK(twentieths.size() == 20);
}

TEST_CASE("Zipf ranks follow the exact distribution") {
  const double theta = GENERATE(0.0, 0.5, 0.99, 1.0, 1.0000001, 2.5, 30.0, 1e300);
  CAPTURE(theta);
  const std::vector<int> counts = CountDraws(ZipfSampler(kKeys, theta), TestSeed());
  std::vector<double> weights;
  for (uint64_t rank = 1; rank <= kKeys; ++rank) weights.push_back(std::pow(rank, -theta));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

  // Kolmogorov and Smirnov: a right sampler strays this far once in 10^13 runs.
  double gap = 0;
  double widest_gap = 0;
  for (uint64_t rank = 0; rank < kKeys; ++rank) {
    gap += static_cast<double>(counts[rank]) / kDraws - weights[rank] / total;
    widest_gap = std::max(widest_gap, std::abs(gap));
  }
  CHECK(widest_gap < 4 / std::sqrt(kDraws));
}

TEST_CASE("which keys are hot depends on the hot set, and not on the seed") {
  const KeyChoice zipf = {.distribution = KeyDistribution::kZipf};
  const KeyChoice moved = {.distribution = KeyDistribution::kZipf, .hot_set = 1};
  const std::vector<uint64_t> hottest = HottestKeys(zipf, TestSeed(), 4);
  CHECK(HottestKeys(zipf, TestSeed() + 1, 4) == hottest);
  CHECK(HottestKeys(moved, TestSeed(), 4) != hottest);
  CHECK(HottestKeys({.distribution = KeyDistribution::kLatest}, TestSeed(), 3) ==
        std::vector<uint64_t>{kKeys - 1, kKeys - 2, kKeys - 3});
}

TEST_CASE("a hotspot gives its share of the keys their share of the operations") {
  const KeyChoice choice = {.distribution = KeyDistribution::kHotspot,
                            .hotspot_data_fraction = 0.1,
                            .hotspot_op_fraction = 0.7};
  const std::vector<int> counts = CountDraws(KeyChooser(kKeys, choice), TestSeed());
  double hot_draws = 0;
  for (const uint64_t key : HottestKeys(choice, TestSeed() + 1, 100)) hot_draws += counts[key];
  CHECK(hot_draws / kDraws == Approx(0.7).margin(0.01));
}

TEST_CASE("every distribution copes with the smallest and the largest key space") {
  const uint64_t count = GENERATE(uint64_t{1}, uint64_t{std::numeric_limits<int64_t>::max()});
  const double fraction = GENERATE(0.0, 1.0);
  Dice random(TestSeed());
  for (const auto distribution : {KeyDistribution::kUniform, KeyDistribution::kZipf,
                                  KeyDistribution::kLatest, KeyDistribution::kHotspot}) {
    const KeyChooser chooser(count, {distribution, fraction, fraction, fraction});
    uint64_t largest = 0;
    for (int i = 0; i < 1000; ++i) largest = std::max(largest, chooser.Draw(random));
    CHECK(largest < count);
  }
}

}  // namespace
}  // namespace warmstone
