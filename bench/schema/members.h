// The members of a plain struct, without its having to list them.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace warmstone {

struct AnyMember {
  template <typename T>
  operator T() const;
};

// As many as can be given in braces.
template <typename Struct, typename... Found>
constexpr size_t CountMembers() {
  if constexpr (requires { Struct{Found{}..., AnyMember{}}; }) {
    return CountMembers<Struct, Found..., AnyMember>();
  } else {
    return sizeof...(Found);
  }
}

// A tuple of references to them, in order.
template <typename Struct>
auto MembersOf(Struct& whole) {
  constexpr size_t kMembers = CountMembers<std::remove_const_t<Struct>>();
  static_assert(kMembers >= 2 && kMembers <= 17);
// Until C++26, a structured binding has to name each one.
#define WARMSTONE_TIE(count, ...)      \
  if constexpr (kMembers == (count)) { \
    auto& [__VA_ARGS__] = whole;       \
    return std::tie(__VA_ARGS__);      \
  }
  WARMSTONE_TIE(2, a, b)
  WARMSTONE_TIE(3, a, b, c)
  WARMSTONE_TIE(4, a, b, c, d)
  WARMSTONE_TIE(5, a, b, c, d, e)
  WARMSTONE_TIE(6, a, b, c, d, e, f)
  WARMSTONE_TIE(7, a, b, c, d, e, f, g)
  WARMSTONE_TIE(8, a, b, c, d, e, f, g, h)
  WARMSTONE_TIE(9, a, b, c, d, e, f, g, h, i)
  WARMSTONE_TIE(10, a, b, c, d, e, f, g, h, i, j)
  WARMSTONE_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  WARMSTONE_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  WARMSTONE_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  WARMSTONE_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  WARMSTONE_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  WARMSTONE_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  WARMSTONE_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
#undef WARMSTONE_TIE
}

}  // namespace warmstone
