#include "tools/rows/row_text.h"

#include <charconv>

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kUpperHexDigits = "0123456789ABCDEF";

// Negative for anything but a digit.
int HexDigitValue(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  const int lower = digit | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

}  // namespace

std::string ToHex(std::string_view bytes) {
  std::string text = "0x";
  text.reserve(2 + 2 * bytes.size());
  for (const char byte : bytes) {
    text += kUpperHexDigits[byte >> 4 & 0xf];
    text += kUpperHexDigits[byte & 0xf];
  }
  return text;
}

Result<std::string> DecodeField(std::string_view text, bool hex) {
  if (!hex) return std::string(text);
  text = Trim(text);
  bool valid = (text.starts_with("0x") || text.starts_with("0X")) && text.size() % 2 == 0;
  std::string bytes;
  bytes.reserve(text.size() / 2);
  for (size_t i = 2; valid && i < text.size(); i += 2) {
    const int high = HexDigitValue(text[i]);
    const int low = HexDigitValue(text[i + 1]);
    valid = high >= 0 && low >= 0;
    bytes += static_cast<char>(high * 16 + low);
  }
  if (valid) return bytes;
  return InvalidArgument("expected 0x and pairs of hexadecimal digits, not " + QuoteStart(text));
}

Result<int64_t> ParseCount(std::string_view text) {
  std::string_view number = Trim(text);
  if (number.starts_with('+') && !number.starts_with("+-")) number.remove_prefix(1);
  int64_t count = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), count);
  if (error == std::errc() && end == number.end()) return count;
  return InvalidArgument("a counter takes a whole number of 64 bits, not " + QuoteStart(text));
}

bool LooksLikeHex(std::string_view text) {
  return text.starts_with("0x") && text.size() % 2 == 0 &&
         text.find_first_not_of(kUpperHexDigits, 2) == std::string_view::npos;
}

std::optional<RowFormat> ChooseFormat(std::string_view name, std::string_view path) {
  std::string word(name);
  if (word.empty()) {
    if (path.ends_with(".zst")) path.remove_suffix(4);
    const size_t dot = path.rfind('.');
    if (dot != std::string_view::npos) word = ToLowerAscii(path.substr(dot + 1));
  }
  if (word == "ldb") return RowFormat::kLdb;
  if (word == "csv") return RowFormat::kCsv;
  if (word == "jsonl" || word == "ndjson") return RowFormat::kJsonLines;
  return std::nullopt;
}

std::string QuoteStart(std::string_view bytes) {
  constexpr size_t kMostBytes = 60;
  return Quote(bytes.substr(0, kMostBytes)) + (bytes.size() > kMostBytes ? "..." : "");
}

std::string Counted(uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace warmstone
