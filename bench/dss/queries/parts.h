// What several plans share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "bench/dss/operators/rows.h"

namespace warmstone::tpch {

using Text = std::string_view;
using Revenue = Decimal<4>;
using Keys = Rows<int64_t>;
using Names = Rows<Keyed<int64_t, Text>>;

inline Revenue RevenueOf(const LineItem& l) {
  return Money{l.extended_price} * Money{100 - l.discount};
}
inline Money PriceOf(const Order& o) { return {o.total_price}; }

// `kMonths` from the first of a month.
template <int kYear, unsigned kMonth, unsigned kMonths>
bool InMonths(Date date) {
  constexpr unsigned kEnd = kMonth - 1 + kMonths;
  constexpr Date kFirst = Date::Of(kYear, kMonth, 1);
  constexpr Date kAfter = Date::Of(kYear + kEnd / 12, kEnd % 12 + 1, 1);
  return date >= kFirst && date < kAfter;
}

template <typename T>
bool IsOneOf(T value, std::initializer_list<std::type_identity_t<T>> choices) {
  return std::find(choices.begin(), choices.end(), value) != choices.end();
}

// LIKE '%first%second%'.
inline bool Contains(Text text, Text first, Text second = {}) {
  const size_t at = text.find(first);
  return at != Text::npos && text.find(second, at + first.size()) != Text::npos;
}

Rows<Nation> NationsOf(Execution& run, Text region);
Rows<Nation> NationCalled(Execution& run, Text name);
Rows<Supplier> SuppliersIn(Execution& run, const Rows<Nation>& nations);
// Those in `nations`, each with the name of its own.
Names SupplierNations(Execution& run, const Rows<Nation>& nations);
Names CustomerNations(Execution& run, const Rows<Nation>& nations);

std::string Q1(Execution& run);
std::string Q2(Execution& run);
std::string Q3(Execution& run);
std::string Q4(Execution& run);
std::string Q5(Execution& run);
std::string Q6(Execution& run);
std::string Q7(Execution& run);
std::string Q8(Execution& run);
std::string Q9(Execution& run);
std::string Q10(Execution& run);
std::string Q11(Execution& run);

}  // namespace warmstone::tpch
