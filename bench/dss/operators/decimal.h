#pragma once

#include <compare>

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

}  // namespace warmstone::tpch
