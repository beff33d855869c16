#include "bench/schema/dice.h"

#include <string_view>
#include <vector>

#include "warmstone/options.h"

namespace warmstone {
namespace {

constexpr std::string_view kAlphanumerics =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::string RandomCharacters(Dice& dice, std::string_view alphabet, int64_t bytes) {
  std::string text(bytes, ' ');
  for (char& byte : text) byte = alphabet[dice.Below(alphabet.size())];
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

std::string Dice::Words(int64_t least_bytes, int64_t most_bytes) {
  static const std::string prose = MakeProse();
  const auto bytes = static_cast<size_t>(Between(least_bytes, most_bytes));
  return prose.substr(Below(prose.size() - bytes), bytes);
}

}  // namespace warmstone
