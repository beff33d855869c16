// The words that the specification allows in each column.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/schema/dice.h"

namespace warmstone::tpch {

struct Vocabulary {
  using Words = std::vector<std::string_view>;

  // It lasts for ever, and is safe from many threads.
  static const Vocabulary& Get();

  static std::string_view Pick(const Words& words, Dice& dice) {
    return words[dice.Below(words.size())];
  }
  // Any stretch of a long text in the specification's grammar.
  std::string_view Comment(Dice& dice, int64_t least_bytes, int64_t most_bytes) const;

  Words regions;
  Words nations;
  std::vector<int64_t> region_of_nation;
  Words segments;
  Words priorities;
  Words instructions;
  Words modes;
  Words colours;
  Words type_sizes;
  Words type_finishes;
  Words type_metals;
  Words container_sizes;
  Words container_kinds;
  std::string prose;
};

}  // namespace warmstone::tpch
