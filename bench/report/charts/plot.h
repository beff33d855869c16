// What a chart shows, before it is drawn. No text here is escaped yet.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "bench/report/results.h"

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

// The colour of what a study published, and of ours beside it.
inline constexpr size_t kPublishedSide = 1000;
inline constexpr size_t kOurSide = 1001;

// The index of a configuration's colour. "hdd", "hdd+flash" and "ssd", however many drives they
// have, are 0, 1 and 2 in every report; the others follow in order of appearance.
size_t SideIndex(const Results& results, std::string_view config);

// The part's declared charts, or some that suit its results, and then its published ratios beside
// ours. A chart with nothing to show is left out.
std::vector<Plot> PlotsOfPart(const Results& results, size_t part);

}  // namespace warmstone
