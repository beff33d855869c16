// A row is a plain struct that names its table and its columns:
//
//   struct Product {
//     static constexpr std::string_view kTable = "product";
//     int64_t id = 0;
//     std::string name;
//     static auto KeyColumns(auto& row) { return std::tie(row.id); }
//     static auto OtherColumns(auto& row) { return std::tie(row.name); }
//     auto IndexEntries() const { return std::tuple(ProductByName{name, id}); }
//   };
//
// A column is an int64_t or a std::string, or outside the key a std::array of either. The entry of
// a secondary index is a row like any other. The last two functions may be left out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "bench/schema/key.h"
#include "util/coding.h"

namespace warmstone {

inline void AppendColumn(std::string& value, int64_t number) {
  AppendVarint(value, static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63));
}

inline void AppendColumn(std::string& value, const std::string& text) { AppendSized(value, text); }

template <typename Column, size_t kCount>
void AppendColumn(std::string& value, const std::array<Column, kCount>& columns) {
  for (const Column& column : columns) AppendColumn(value, column);
}

inline void ReadColumn(ByteReader& value, int64_t& number) {
  const uint64_t folded = value.Varint();
  number = static_cast<int64_t>(folded >> 1 ^ (0 - (folded & 1)));
}

inline void ReadColumn(ByteReader& value, std::string& text) { text = value.Sized(); }

template <typename Column, size_t kCount>
void ReadColumn(ByteReader& value, std::array<Column, kCount>& columns) {
  for (Column& column : columns) ReadColumn(value, column);
}

template <typename Row>
Key KeyOf(const Row& row) {
  return std::make_from_tuple<Key>(Row::KeyColumns(row));
}

template <typename Row>
std::string ValueOf(const Row& row) {
  std::string value;
  if constexpr (requires { Row::OtherColumns(row); }) {
    std::apply([&value](const auto&... columns) { (AppendColumn(value, columns), ...); },
               Row::OtherColumns(row));
  }
  return value;
}

// False if the bytes are no such row.
template <typename Row>
bool DecodeRow(std::string_view key_bytes, std::string_view value_bytes, Row& row) {
  ByteReader key(key_bytes);
  ByteReader value(value_bytes);
  std::apply([&key](auto&... columns) { (ReadKeyColumn(key, columns), ...); },
             Row::KeyColumns(row));
  if constexpr (requires { Row::OtherColumns(row); }) {
    std::apply([&value](auto&... columns) { (ReadColumn(value, columns), ...); },
               Row::OtherColumns(row));
  }
  return key.ok() && key.rest().empty() && value.ok() && value.rest().empty();
}

template <typename Row, typename Visit>
void ForEachIndexEntry(const Row& row, const Visit& visit) {
  if constexpr (requires { row.IndexEntries(); }) {
    std::apply([&visit](const auto&... entries) { (visit(entries), ...); }, row.IndexEntries());
  }
}

template <typename... Rows>
constexpr std::array<std::string_view, sizeof...(Rows)> kTablesOf = {Rows::kTable...};

}  // namespace warmstone
