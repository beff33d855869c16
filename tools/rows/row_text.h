// Rows as text: the formats, and what their readers and writers agree on.
//
//   ldb    apple ==> red                      and at the end, "Keys in range: 1"
//   csv    apple,red                          after the header "key,value"
//   jsonl  {"key":"apple","value":"red"}
//
// In CSV and JSON Lines, the names key_hex and value_hex say that a field is in hexadecimal.
// A row that expires also has the field expires_at, and in ldb's format a line before it.
// csv_header.h has the rest of what a header can say.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone {

enum class RowFormat { kLdb, kCsv, kJsonLines };

struct HexFields {
  bool key = false;
  bool value = false;
};

struct TextRow {
  std::string key;
  std::string value;
  bool has_hex_value = false;  // As the file spelled it.
  std::optional<ExpiryTime> expires_at{};
};

inline constexpr std::string_view kLdbArrow = " ==> ";
inline constexpr std::string_view kLdbTrailer = "Keys in range: ";
inline constexpr std::string_view kLdbExpiry = "Next row expires: ";
inline constexpr std::string_view kExpiryField = "expires_at";

// As ldb writes it: "0x" and upper-case digits.
std::string ToHex(std::string_view bytes);
// The bytes that `text` spells, which is in hexadecimal of either case if `hex`.
Result<std::string> DecodeField(std::string_view text, bool hex);
// A whole number in decimal, with or without a sign.
Result<int64_t> ParseCount(std::string_view text);
// Whether ToHex() could have written it.
bool LooksLikeHex(std::string_view text);

// From "ldb", "csv" or "jsonl", or else from the ending of `path`.
std::optional<RowFormat> ChooseFormat(std::string_view name, std::string_view path);

// Quoted for a message, and cut short if it is long.
std::string QuoteStart(std::string_view bytes);
// Such as "1 row" or "2 rows".
std::string Counted(uint64_t count, std::string_view noun);

}  // namespace warmstone
