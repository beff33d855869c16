#pragma once

#include <vector>

#include "bench/report/charts/plot.h"

namespace warmstone {

// A chart's scale, and its labelled values in rising order.
struct Axis {
  // Has round ends that take in [least, most]. A linear one takes in 0 too. A logarithmic one needs
  // `least` above 0.
  static Axis Linear(double least, double most);
  static Axis Logarithmic(double least, double most);

  // From 0 at `low` to 1 at `high`. What lies beyond is put at the end.
  double Fraction(double value) const;

  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;
};

}  // namespace warmstone
