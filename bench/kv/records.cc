#include "bench/kv/records.h"

#include <random>

#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

constexpr size_t kPieceBytes = 100;
constexpr unsigned kTextSeed = 301;
constexpr unsigned kPrintableCharacters = 95;

// Each piece repeats its own few random characters.
std::string CompressibleText(size_t least_bytes, double compression_ratio) {
  const size_t distinct = std::max<size_t>(static_cast<size_t>(kPieceBytes * compression_ratio), 1);
  std::minstd_rand0 random(kTextSeed);  // NOLINT(cert-msc*): the text has to be db_bench's.
  std::string text;
  text.reserve(least_bytes + kPieceBytes);
  while (text.size() < least_bytes) {
    for (size_t i = 0; i < kPieceBytes; ++i) {
      text.push_back(i < distinct ? static_cast<char>(' ' + random() % kPrintableCharacters)
                                  : text[text.size() - distinct]);
    }
  }
  return text;
}

}  // namespace

ValueSource::ValueSource(size_t value_bytes, double compression_ratio)
    : text_(std::make_shared<const std::string>(
          CompressibleText(std::max<size_t>(value_bytes, kMiB), compression_ratio))),
      value_bytes_(value_bytes) {}

std::string_view ValueSource::Repeated(size_t bytes) {
  while (long_value_.size() < bytes) long_value_ += *text_;
  return {long_value_.data(), bytes};
}

}  // namespace warmstone
