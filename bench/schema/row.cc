#include "bench/schema/row.h"

#include <bit>
#include <limits>

namespace warmstone {
namespace {

// A number is a mark, then its significant bytes, high ones first. The more bytes there are, the
// further the mark lies from the middle, on the side of the number's sign.
constexpr int kMarkOfZero = 0x80;
constexpr int kMarkOfMinusOne = 0x7f;

// In text, a zero byte is followed by one of these, so text sorts before any that extends it.
constexpr char kEndOfText = '\x01';
constexpr char kZeroInText = '\x02';

void FailKey(ByteReader& key) { key.Bytes(std::numeric_limits<uint64_t>::max()); }

}  // namespace

void Key::Append(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  const int count = (static_cast<int>(std::bit_width(number < 0 ? ~bits : bits)) + 7) / 8;
  bytes_.push_back(static_cast<char>(number < 0 ? kMarkOfMinusOne - count : kMarkOfZero + count));
  for (int i = count - 1; i >= 0; --i) bytes_.push_back(static_cast<char>(bits >> (8 * i)));
}

void Key::Append(std::string_view text) {
  for (const char byte : text) {
    bytes_.push_back(byte);
    if (byte == '\0') bytes_.push_back(kZeroInText);
  }
  bytes_.push_back('\0');
  bytes_.push_back(kEndOfText);
}

std::string Key::End() const {
  std::string end = bytes_;
  while (!end.empty() && end.back() == '\xff') end.pop_back();
  if (!end.empty()) end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return end;
}

void ReadKeyColumn(ByteReader& key, int64_t& number) {
  const int mark = key.Fixed<uint8_t>();
  const bool negative = mark < kMarkOfZero;
  const int count = negative ? kMarkOfMinusOne - mark : mark - kMarkOfZero;
  if (count > 8) return FailKey(key);
  uint64_t bits = negative ? ~uint64_t{0} : 0;
  for (const char byte : key.Bytes(count)) bits = bits << 8 | static_cast<uint8_t>(byte);
  number = static_cast<int64_t>(bits);
}

void ReadKeyColumn(ByteReader& key, std::string& text) {
  text.clear();
  while (key.ok()) {
    text.append(key.Bytes(key.rest().find('\0')));
    key.Bytes(1);
    const char mark = key.Fixed<char>();
    if (mark == kEndOfText) return;
    if (mark != kZeroInText) return FailKey(key);
    text.push_back('\0');
  }
}

}  // namespace warmstone
