#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>

namespace warmstone::tpch {

// A day of the Gregorian calendar. A plain value.
struct Date {
  int32_t days = 0;  // Since 1970-01-01.

  static constexpr Date Of(int year, unsigned month, unsigned day) {
    const std::chrono::sys_days since_1970 = std::chrono::year_month_day(
        std::chrono::year(year), std::chrono::month(month), std::chrono::day(day));
    return {static_cast<int32_t>(since_1970.time_since_epoch().count())};
  }

  constexpr std::chrono::year_month_day calendar() const {
    return std::chrono::sys_days(std::chrono::days(days));
  }
  constexpr int year() const { return static_cast<int>(calendar().year()); }
  constexpr unsigned month() const { return static_cast<unsigned>(calendar().month()); }
  constexpr unsigned day() const { return static_cast<unsigned>(calendar().day()); }
  std::string ToString() const;  // As "1995-03-08".

  constexpr Date operator+(int64_t more_days) const {
    return {static_cast<int32_t>(days + more_days)};
  }
  constexpr auto operator<=>(const Date&) const = default;
};

}  // namespace warmstone::tpch
