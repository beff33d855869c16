#include "util/units.h"

#include <algorithm>
#include <array>

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool IsDecimal(std::string_view text) {
  return text.find_first_not_of("0123456789.") == std::string_view::npos &&
         text.find_first_of(kDigits) != std::string_view::npos && text.find('.') == text.rfind('.');
}

std::optional<uint64_t> UnitBytes(std::string_view suffix) {
  if (suffix.empty() || suffix == "b") return 1;
  const size_t power = std::string_view("kmgtp").find(suffix.front());
  const std::string_view rest = suffix.substr(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!rest.empty() && rest != "b" && rest != "i" && rest != "ib") return std::nullopt;
  return uint64_t{1} << (10 * (power + 1));
}

}  // namespace

std::optional<uint64_t> MultiplyByDecimal(uint64_t unit, std::string_view decimal) {
  if (!IsDecimal(decimal)) return std::nullopt;
  const size_t point = std::min(decimal.find('.'), decimal.size());
  const std::optional<uint64_t> whole = point == 0 ? 0 : ParseUnsigned(decimal.substr(0, point));
  if (!whole) return std::nullopt;
  // Long multiplication from the last digit, which stays exact however many there are.
  __uint128_t product = 0;
  for (size_t i = decimal.size() - 1; i > point; --i) {
    product = (product + __uint128_t{unit} * kDigits.find(decimal[i])) / 10;
  }
  product += __uint128_t{unit} * *whole;
  if (product > UINT64_MAX) return std::nullopt;
  return static_cast<uint64_t>(product);
}

Result<uint64_t> ParseSize(std::string_view text) {
  const std::string_view trimmed = Trim(text);
  if (trimmed.starts_with('-')) return InvalidArgument(Quote(text) + " is negative");
  const std::string_view number = trimmed.substr(0, trimmed.find_first_not_of("0123456789."));
  const std::optional<uint64_t> unit = UnitBytes(ToLowerAscii(Trim(trimmed.substr(number.size()))));
  // "1.5" has most likely lost its unit.
  const bool part_of_a_byte = unit == 1U && number.find('.') != std::string_view::npos;
  if (!unit || !IsDecimal(number) || part_of_a_byte) {
    return InvalidArgument(Quote(text) + " is not a size such as 4096, 64M or 1.5G");
  }
  const std::optional<uint64_t> bytes = MultiplyByDecimal(*unit, number);
  if (!bytes) return InvalidArgument(Quote(text) + " is too large");
  return *bytes;
}

std::string FormatSize(uint64_t bytes) {
  constexpr std::array kUnits = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  for (size_t power = 0;; ++power) {
    const uint64_t unit = uint64_t{1} << (10 * power);
    const __uint128_t hundredths = (__uint128_t{bytes} * 100 + unit / 2) / unit;
    if (hundredths / 100 >= 1024) continue;
    std::string text = std::to_string(static_cast<uint64_t>(hundredths / 100));
    const auto fraction = static_cast<size_t>(hundredths % 100);
    if (fraction != 0) text += {'.', kDigits[fraction / 10]};
    if (fraction % 10 != 0) text += kDigits[fraction % 10];
    return text + kUnits[power];
  }
}

}  // namespace warmstone
