// What flows between operators is a column, or a pair, a tuple or a plain struct of any of these,
// such as a table's row. This turns it into bytes and back. Its text is never owned.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "bench/dss/tables.h"
#include "bench/schema/row.h"

namespace warmstone::tpch {

// An exact number. At scale 100, Q1's charges add up to more than 64 bits hold.
template <int kPlaces>
struct Decimal {
  __int128_t units = 0;  // Of the last place.

  void operator+=(const Decimal& other) { units += other.units; }
  Decimal operator-(const Decimal& other) const { return {units - other.units}; }
  template <int kMore>
  Decimal<kPlaces + kMore> operator*(const Decimal<kMore>& other) const {
    return {units * other.units};
  }
  auto operator<=>(const Decimal&) const = default;

  double ToDouble() const {
    double unit = 1;
    for (int i = 0; i < kPlaces; ++i) unit *= 10;
    return static_cast<double>(units) / unit;
  }
};

using Whole = Decimal<0>;
using Money = Decimal<2>;

// Totals add up, but for these two.
template <typename T>
struct Least {
  T value = {};
  void operator+=(const Least& other) { value = std::min(value, other.value); }
};
template <typename T>
struct Greatest {
  T value = {};
  void operator+=(const Greatest& other) { value = std::max(value, other.value); }
};

// A column of a sort key.
template <typename T>
struct Descending {
  explicit Descending(T given) : value(given) {}
  T value;
};

namespace columns {

template <typename T>
concept Addable = requires(T total) {
  total += total;
};

template <typename T>
concept Single = Addable<T> || std::same_as<T, Date> || std::same_as<T, std::string_view> ||
    std::same_as<T, Descending<decltype(T::value)>>;

template <typename Row, typename Visit>
void ForEach(Row& row, const Visit& visit) {
  using Plain = std::remove_const_t<Row>;
  if constexpr (Single<Plain>) {
    visit(row);
  } else {
    const auto each = [&visit](auto&... parts) { (columns::ForEach(parts, visit), ...); };
    if constexpr (std::is_aggregate_v<Plain>) {
      std::apply(each, MembersOf(row));
    } else {
      std::apply(each, row);
    }
  }
}

struct Packer {
  void operator()(int64_t number) const { AppendColumn(bytes, number); }
  void operator()(std::string_view text) const { AppendSized(bytes, text); }
  void operator()(const auto& other) const { AppendFixed(bytes, other); }

  std::string& bytes;
};

struct Unpacker {
  void operator()(int64_t& number) const { ReadColumn(bytes, number); }
  void operator()(std::string_view& text) const { text = bytes.Sized(); }
  template <typename Other>
  void operator()(Other& other) const {
    other = bytes.Fixed<Other>();
  }

  ByteReader& bytes;
};

struct SortKeyWriter {
  void operator()(const KeyColumn auto& column) const { bytes += Key(column).bytes(); }
  void operator()(Date date) const { (*this)(date.days); }
  template <int kPlaces>
  void operator()(Decimal<kPlaces> number) const {
    (*this)(static_cast<int64_t>(number.units >> 64));
    AppendFixed(bytes, __builtin_bswap64(static_cast<uint64_t>(number.units)));
  }
  // No column's bytes are the start of another's, so inverting them reverses the order.
  template <typename T>
  void operator()(const Descending<T>& column) const {
    const size_t start = bytes.size();
    (*this)(column.value);
    for (size_t i = start; i < bytes.size(); ++i) bytes[i] = static_cast<char>(~bytes[i]);
  }

  std::string& bytes;
};

// Writes each column and a '|'. NaN is NULL.
struct Printer {
  void operator()(int64_t number) const;
  void operator()(double number) const;
  void operator()(char letter) const { (*this)(std::string_view(&letter, 1)); }
  void operator()(std::string_view column) const { text.append(column).push_back('|'); }
  void operator()(Date date) const;  // As "1995-03-08".
  template <int kPlaces>
  void operator()(Decimal<kPlaces> number) const {
    PrintDecimal(number.units, kPlaces);
  }
  void PrintDecimal(__int128_t units, size_t places) const;

  std::string& text;
};

// Equal rows of one type give equal bytes.
template <typename Row>
std::string Pack(const Row& row) {
  std::string bytes;
  ForEach(row, Packer{bytes});
  return bytes;
}

// The row's text points into `bytes`.
template <typename Row>
Row Unpack(std::string_view bytes) {
  Row row = {};
  ByteReader reader(bytes);
  ForEach(row, Unpacker{reader});
  return row;
}

// Bytes that sort as the columns do.
template <typename Row>
std::string SortKey(const Row& row) {
  std::string bytes;
  ForEach(row, SortKeyWriter{bytes});
  return bytes;
}

template <typename Row>
void AppendLine(std::string& text, const Row& row) {
  ForEach(row, Printer{text});
  text.back() = '\n';
}

// A FoldFunction for a column, or a struct of columns, that can be added.
template <typename Totals>
void Fold(char* total_bytes, const char* more_bytes) {
  auto total = LoadFixed<Totals>(total_bytes);
  const auto more = LoadFixed<Totals>(more_bytes);
  if constexpr (Addable<Totals>) {
    total += more;
  } else {
    const auto add_to = [&more](auto&... sums) {
      std::apply([&](const auto&... terms) { ((sums += terms), ...); }, MembersOf(more));
    };
    std::apply(add_to, MembersOf(total));
  }
  StoreFixed(total_bytes, total);
}

}  // namespace columns
}  // namespace warmstone::tpch
