// What several plans share.
#pragma once

#include <algorithm>
#include <initializer_list>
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

// Of a PartSupp or a LineItem.
inline constexpr auto kOffer = [](const auto& row) {
  return std::pair(row.part_key, row.supplier_key);
};
// An order for groups.
inline constexpr auto kGreatestFirst = [](const auto& group) {
  return std::pair(Descending(group.value), group.key);
};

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

// The keys of the rows that pass `test`.
template <typename Row, typename Test>
Keys KeysWhere(Execution& run, Test test) {
  return Scan<Row>(run, test).Select(&Row::key);
}

// The suppliers or the customers in `nations`, each with the name of its own.
template <typename Row>
Names NationNamesOf(Execution& run, const Rows<Nation>& nations) {
  return Scan<Row>(run).Join(&Row::nation_key, nations.By(&Nation::key, &Nation::name), kWithMatch);
}

inline Rows<Nation> NationsOf(Execution& run, Text region) {
  const Keys regions =
      KeysWhere<Region>(run, [region](const Region& r) { return r.name == region; });
  return Scan<Nation>(run).WhereIn(&Nation::region_key, regions);
}

Rows<Nation> NationsCalled(Execution& run, auto... names) {
  return Scan<Nation>(run, [=](const Nation& n) { return IsOneOf(n.name, {names...}); });
}

inline Rows<Supplier> SuppliersIn(Execution& run, const Rows<Nation>& nations) {
  return Scan<Supplier>(run).WhereIn(&Supplier::nation_key, nations.Select(&Nation::key));
}

}  // namespace warmstone::tpch
