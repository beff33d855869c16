#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace warmstone::stress {

// Seeded choices. One thread at a time.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  uint64_t Seed() { return random_(); }
  int Below(int count) { return static_cast<int>(random_() % static_cast<uint64_t>(count)); }
  int Between(int least, int most) { return least + Below(most - least + 1); }
  bool OneIn(int count) { return Below(count) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(static_cast<int>(choices.size()))];
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace warmstone::stress
