#include <cmath>

#include "bench/report/charts/chart.h"
#include "cli/report/formatting.h"

namespace warmstone {
namespace {

constexpr double kMostLinearSteps = 6;
// Up to this many decades have ticks at 2 and 5 as well.
constexpr double kMostDividedDecades = 2.2;
constexpr double kRoundingSlack = 1e-9;

// `largest` decides the suffix, so that a linear axis has only one.
Tick RoundTick(double value, double largest) {
  if (value == 0 || largest < 1e3) return {value, FormatGiven(value)};
  return {value, largest < 1e6 ? FormatGiven(value / 1e3) + "k" : FormatGiven(value / 1e6) + "M"};
}

}  // namespace

Axis Axis::Linear(double least, double most) {
  least = std::min(least, 0.0);
  if (most <= least) most = least + 1;
  const double rough = (most - least) / kMostLinearSteps;
  double step = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {2.0, 2.5, 2.0}) {
    if (step < rough) step *= factor;
  }
  const auto first = static_cast<int>(std::floor(least / step));
  const auto last = static_cast<int>(std::ceil(most / step - kRoundingSlack));
  Axis axis = {.low = first * step, .high = last * step};
  for (int i = first; i <= last; ++i) axis.ticks.push_back(RoundTick(i * step, axis.high));
  return axis;
}

Axis Axis::Logarithmic(double least, double most) {
  most = std::max(most, 2 * least);
  const bool divided = std::log10(most / least) <= kMostDividedDecades;
  Axis axis = {.logarithmic = true};
  for (auto decade = static_cast<int>(std::floor(std::log10(least)));; ++decade) {
    for (const double factor : {1, 2, 5}) {
      if (factor > 1 && !divided) break;
      axis.high = factor * std::pow(10, decade);
      if (axis.high <= least) axis.ticks.clear();
      axis.ticks.push_back(RoundTick(axis.high, axis.high));
      axis.low = axis.ticks.front().value;
      if (axis.high >= most) return axis;
    }
  }
}

double Axis::Fraction(double value) const {
  if (high <= low) return 0;
  value = std::clamp(value, low, high);
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

}  // namespace warmstone
