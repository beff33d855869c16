// How the rows of bench/dss/tables.h are stored. They are declared as those of
// bench/schema/row.h are, but scans decode millions, so numbers have fixed widths and text is not
// copied.
//
// A key is numbers and dates, eight bytes each, which sort as they do. In a value a number or a
// date takes four bytes, a char one, and text one for its length and at most 255 more.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "bench/dss/tables.h"

namespace warmstone::tpch {

// What a column outside the key can hold.
inline constexpr int64_t kLargestNumber = std::numeric_limits<int32_t>::max();
inline constexpr size_t kLongestTextBytes = 255;

namespace format {

inline constexpr uint64_t kSignBit = uint64_t{1} << 63;

inline void AppendToKey(std::string& key, int64_t number) {
  AppendFixed(key, __builtin_bswap64(static_cast<uint64_t>(number) ^ kSignBit));
}
inline void AppendToKey(std::string& key, Date date) { AppendToKey(key, date.days); }

inline void TakeFromKey(const char*& key, int64_t& number) {
  number = static_cast<int64_t>(__builtin_bswap64(LoadFixed<uint64_t>(key)) ^ kSignBit);
  key += sizeof(uint64_t);
}
inline void TakeFromKey(const char*& key, Date& date) {
  int64_t days = 0;
  TakeFromKey(key, days);
  date.days = static_cast<int32_t>(days);
}

inline void Append(std::string& value, int64_t number) {
  AppendFixed(value, static_cast<int32_t>(number));
}
inline void Append(std::string& value, Date date) { AppendFixed(value, date.days); }
inline void Append(std::string& value, char letter) { value.push_back(letter); }
inline void Append(std::string& value, std::string_view text) {
  value.push_back(static_cast<char>(text.size()));
  value.append(text);
}

inline void Take(ByteReader& value, int64_t& number) { number = value.Fixed<int32_t>(); }
inline void Take(ByteReader& value, Date& date) { date.days = value.Fixed<int32_t>(); }
inline void Take(ByteReader& value, char& letter) { letter = value.Fixed<char>(); }
inline void Take(ByteReader& value, std::string_view& text) {
  text = value.Bytes(value.Fixed<uint8_t>());
}

}  // namespace format

// A whole key, or its leading columns.
template <typename... Columns>
std::string KeyFrom(const Columns&... columns) {
  std::string key;
  (format::AppendToKey(key, columns), ...);
  return key;
}

// Replaces what `key` and `value` held.
template <typename Row>
void Encode(const Row& row, std::string& key, std::string& value) {
  key.clear();
  value.clear();
  ForEachColumn<RowPart::kKey>(row, [&](const auto& column) { format::AppendToKey(key, column); });
  ForEachColumn<RowPart::kValue>(row, [&](const auto& column) { format::Append(value, column); });
}

// False if the bytes are no such row. The row's text points into `value_bytes`.
template <typename Row>
bool Decode(std::string_view key_bytes, std::string_view value_bytes, Row& row) {
  if (key_bytes.size() != Row::kTable.key_columns * sizeof(uint64_t)) return false;
  const char* key = key_bytes.data();
  ByteReader value(value_bytes);
  ForEachColumn<RowPart::kKey>(row, [&](auto& column) { format::TakeFromKey(key, column); });
  ForEachColumn<RowPart::kValue>(row, [&](auto& column) { format::Take(value, column); });
  return value.ok() && value.rest().empty();
}

}  // namespace warmstone::tpch
