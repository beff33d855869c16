#include "bench/dss/operators/columns.h"

#include <fmt/format.h>

#include <cmath>

namespace warmstone::tpch::columns {

void Printer::operator()(int64_t number) const { (*this)(std::to_string(number)); }

void Printer::operator()(double number) const {
  (*this)(std::isfinite(number) ? fmt::format("{}", number) : "NULL");
}

void Printer::operator()(Date date) const {
  (*this)(fmt::format("{:04}-{:02}-{:02}", date.year(), date.month(), date.day()));
}

void Printer::PrintDecimal(__int128_t units, size_t places) const {
  std::string digits = fmt::format("{:0{}}", units < 0 ? -units : units, places + 1);
  if (places > 0) digits.insert(digits.size() - places, 1, '.');
  if (units < 0) text.push_back('-');
  (*this)(digits);
}

}  // namespace warmstone::tpch::columns
