// A row is a plain struct that names its table. Its members are its columns, the key's first:
//
//   struct Product {
//     static constexpr TableSchema kTable = {.name = "product", .key_columns = 1};
//     int64_t id = 0;
//     std::string name;
//     auto IndexEntries() const { return std::tuple(ProductByName{name, id}); }  // Optional.
//   };
//
// The entry of a secondary index is a row like any other. In the compact format below, a column is
// an int64_t or a std::string, or outside the key a std::array of either.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "bench/schema/members.h"
#include "util/coding.h"

namespace warmstone {

struct TableSchema {
  std::string_view name;
  size_t key_columns = 1;
};

enum class RowPart { kKey, kValue };

template <RowPart kWhich, typename Row, typename Visit>
void ForEachColumn(Row& row, const Visit& visit) {
  const auto columns = MembersOf(row);
  constexpr size_t kInKey = Row::kTable.key_columns;
  constexpr size_t kFirst = kWhich == RowPart::kKey ? 0 : kInKey;
  constexpr size_t kEnd = kWhich == RowPart::kKey ? kInKey : std::tuple_size_v<decltype(columns)>;
  const auto visit_each = [&]<size_t... kAt>(std::index_sequence<kAt...> /*places*/) {
    (visit(std::get<kFirst + kAt>(columns)), ...);
  };
  visit_each(std::make_index_sequence<kEnd - kFirst>());
}

template <typename T>
concept KeyColumn = std::integral<T> || std::convertible_to<T, std::string_view>;

// A whole key or its leading columns, written as {warehouse, district, "BARBARBAR"}. Its bytes sort
// as the columns do.
class Key {
 public:
  template <KeyColumn... Columns>
  Key(const Columns&... columns) {
    (Append(columns), ...);
  }

  void Append(int64_t number);
  void Append(std::string_view text);

  const std::string& bytes() const { return bytes_; }
  // The least bytes above every key that starts with these columns. Empty if there are no columns.
  std::string End() const;

 private:
  std::string bytes_;
};

// These take the next column off a key. Whatever is no such column fails the reader.
void ReadKeyColumn(ByteReader& key, int64_t& number);
void ReadKeyColumn(ByteReader& key, std::string& text);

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
  Key key;
  ForEachColumn<RowPart::kKey>(row, [&](const auto& column) { key.Append(column); });
  return key;
}

template <typename Row>
std::string ValueOf(const Row& row) {
  std::string value;
  ForEachColumn<RowPart::kValue>(row, [&](const auto& column) { AppendColumn(value, column); });
  return value;
}

// False if the bytes are no such row.
template <typename Row>
bool DecodeRow(std::string_view key_bytes, std::string_view value_bytes, Row& row) {
  ByteReader key(key_bytes);
  ByteReader value(value_bytes);
  ForEachColumn<RowPart::kKey>(row, [&](auto& column) { ReadKeyColumn(key, column); });
  ForEachColumn<RowPart::kValue>(row, [&](auto& column) { ReadColumn(value, column); });
  return key.ok() && key.rest().empty() && value.ok() && value.rest().empty();
}

template <typename Row, typename Visit>
void ForEachIndexEntry(const Row& row, const Visit& visit) {
  if constexpr (requires { row.IndexEntries(); }) {
    std::apply([&visit](const auto&... entries) { (visit(entries), ...); }, row.IndexEntries());
  }
}

template <typename... Rows>
constexpr std::array<std::string_view, sizeof...(Rows)> kTablesOf = {Rows::kTable.name...};

}  // namespace warmstone
