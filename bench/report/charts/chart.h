// From results to what a chart shows, and from that to SVG.
#pragma once

#include "bench/report/part_results.h"

namespace warmstone {

struct Tick {
  double value = 0;
  std::string label;
};

struct PlotPoint {
  double x = 0;  // For a bar, the index of its group.
  double y = 0;
  // The range of the repeats. Equal without any.
  double least = 0;
  double most = 0;
  bool after_gap = false;  // No line leads to it.
};

struct PlotSeries {
  std::string label;   // Of its side.
  std::string detail;  // Tells the series of one side apart.
  size_t side = 0;     // Picks the colour and the marker.
  size_t variant = 0;  // One for each detail. Picks the dashes.
  bool published = false;
  std::vector<PlotPoint> points;
};

// No text here is escaped yet.
struct Plot {
  enum class Kind { kSweep, kTimeSeries, kBars };

  Kind kind = Kind::kBars;
  std::string title;
  std::string context;  // A line above the title.
  std::string x_label;
  std::string y_label;
  std::string unit;           // Follows the figure on a bar.
  std::vector<Tick> x_ticks;  // The swept values in order, or the groups of bars.
  std::vector<Tick> events;   // In a time series: steps such as a compaction.
  bool log_x = false;
  bool log_y = false;  // Bars then get a scale for each group.
  bool emulated = false;
  bool quick = false;
  std::vector<PlotSeries> series;  // None is empty.
};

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

// The colour of what a study published, and of ours beside it.
inline constexpr size_t kPublishedSide = 1000;
inline constexpr size_t kOurSide = 1001;

// The index of a configuration's colour. "hdd", "hdd+flash" and "ssd", however many drives they
// have, are 0, 1 and 2 in every report; the others follow in order of appearance.
size_t SideIndex(const Results& results, std::string_view config);
// Such as "#0072b2". Readers who are colour-blind can tell the first eight apart.
std::string_view ColourOfSide(size_t side);

// The part's declared charts, or some that suit its results, and then its published ratios beside
// ours. A chart with nothing to show is left out.
std::vector<Plot> PlotsOf(const PartResults& part);

// One <svg> element that needs nothing from a page around it, so it is a file's contents too.
std::string FormatSvg(const Plot& plot);

}  // namespace warmstone
