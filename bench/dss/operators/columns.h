// What flows between operators is a column, or a table's row, or a pair, a tuple or a plain struct
// of any of these. This turns it into bytes and back. Its text is never owned.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "bench/dss/date.h"
#include "bench/dss/operators/decimal.h"
#include "bench/schema/row.h"

namespace warmstone::tpch {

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

struct Anything {
  template <typename T>
  operator T() const;
};

template <typename Struct, typename... Found>
constexpr size_t CountMembers() {
  if constexpr (requires { Struct{Found{}..., Anything{}}; }) {
    return CountMembers<Struct, Found..., Anything>();
  } else {
    return sizeof...(Found);
  }
}

// Calls `use` once, with all the members.
template <typename Row, typename Use>
void WithMembers(Row& row, const Use& use) {
  constexpr size_t kMembers = CountMembers<std::remove_const_t<Row>>();
  if constexpr (kMembers == 2) {
    auto& [a, b] = row;
    use(a, b);
  } else if constexpr (kMembers == 3) {
    auto& [a, b, c] = row;
    use(a, b, c);
  } else if constexpr (kMembers == 4) {
    auto& [a, b, c, d] = row;
    use(a, b, c, d);
  } else if constexpr (kMembers == 5) {
    auto& [a, b, c, d, e] = row;
    use(a, b, c, d, e);
  } else if constexpr (kMembers == 6) {
    auto& [a, b, c, d, e, f] = row;
    use(a, b, c, d, e, f);
  } else if constexpr (kMembers == 7) {
    auto& [a, b, c, d, e, f, g] = row;
    use(a, b, c, d, e, f, g);
  } else {
    static_assert(kMembers == 8, "a struct needs 2 to 8 members, which may be structs");
    auto& [a, b, c, d, e, f, g, h] = row;
    use(a, b, c, d, e, f, g, h);
  }
}

template <typename Row, typename Visit>
void ForEach(Row& row, const Visit& visit) {
  using Plain = std::remove_const_t<Row>;
  if constexpr (Single<Plain>) {
    visit(row);
  } else {
    const auto each = [&visit](auto&... parts) { (columns::ForEach(parts, visit), ...); };
    if constexpr (requires { Plain::kTable; }) {
      std::apply(each, Plain::KeyColumns(row));
      std::apply(each, Plain::OtherColumns(row));
    } else if constexpr (std::is_aggregate_v<Plain>) {
      WithMembers(row, each);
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
  void operator()(Date date) const { (*this)(date.ToString()); }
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

// A Grouper::Fold for a column, or a struct of columns, that can be added.
template <typename Totals>
void Fold(char* total_bytes, const char* more_bytes) {
  auto total = LoadFixed<Totals>(total_bytes);
  const auto more = LoadFixed<Totals>(more_bytes);
  if constexpr (Addable<Totals>) {
    total += more;
  } else {
    WithMembers(total, [&more](auto&... sums) {
      WithMembers(more, [&](const auto&... terms) { ((sums += terms), ...); });
    });
  }
  StoreFixed(total_bytes, total);
}

}  // namespace columns
}  // namespace warmstone::tpch
