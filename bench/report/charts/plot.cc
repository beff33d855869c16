#include "bench/report/charts/plot.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "bench/report/step_list.h"
#include "util/text.h"

namespace warmstone {
namespace {

// An undeclared chart gets a logarithmic axis where the largest value is this many times the least.
constexpr double kLogXRatio = 16;
constexpr double kLogYRatio = 50;

std::string JoinLabels(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ", " + second;
}

// "hdd:12+flash" becomes "hdd+flash".
std::string WithoutDriveCounts(std::string_view config) {
  std::string name(config);
  for (size_t colon = name.find(':'); colon != std::string::npos; colon = name.find(':')) {
    name.erase(colon, name.find_first_not_of("0123456789", colon + 1) - colon);
  }
  return name;
}

PlotPoint PointOf(const StepResult& step, const std::string& metric, double x, double y) {
  PlotPoint point = {.x = x, .y = y};
  if (metric == metric::kOpsPerSecond) {
    const Spread spread = step.SpreadOf(&Repeat::ops_per_second);
    point.least = spread.least;
    point.most = spread.most;
  } else if (metric == metric::kP99Ms) {
    const Spread spread = step.SpreadOf(&Repeat::p99_us);
    point.least = spread.least / 1e3;
    point.most = spread.most / 1e3;
  }
  return point;
}

class PlotBuilder {
 public:
  PlotBuilder(const Results& results, size_t part, const Chart& chart)
      : results_(results), part_(part), chart_(chart), steps_(MeasuredSteps(results, part)) {
    std::erase_if(steps_, [&chart](const StepResult* step) {
      if (chart.x == kOverTime) return !chart.step.empty() && step->name != chart.step;
      return (!chart.step.empty() && step->name != chart.step) || !ValueOf(*step, chart.metric);
    });
    plot_ = {.title = chart.title,
             .y_label = MetricLabel(chart.metric),
             .log_x = chart.log_x,
             .log_y = chart.log_y,
             .emulated = AnyEmulated(steps_),
             .quick = results.outline.quick};
  }

  Plot Build() && {
    if (chart_.x == kOverTime) {
      AddTimeSeries();
    } else if (FindSweptNumbers()) {
      AddSweep();
      AddPublishedPoints();
    } else {
      AddBars();
    }
    std::erase_if(plot_.series, [](const PlotSeries& series) { return series.points.empty(); });
    return std::move(plot_);
  }

 private:
  PlotSeries& SeriesOf(const StepResult& step, const std::string& detail) {
    const Configuration& side = step.configuration;
    const auto is_real = [](const StepResult* other) { return !other->configuration.emulated(); };
    const bool stands_out = side.emulated() && std::any_of(steps_.begin(), steps_.end(), is_real);
    const std::string label = side.name + (stands_out ? " (emulated)" : "");
    for (PlotSeries& series : plot_.series) {
      if (series.label == label && series.detail == detail) return series;
    }
    return plot_.series.emplace_back(
        PlotSeries{label, detail, SideIndex(results_, side.name), AddIfAbsent(details_, detail)});
  }

  // What sets a result apart, besides its side and the chart's own flag.
  std::string DetailOf(const StepResult& step, bool with_step) const {
    const auto elsewhere = [&step](const StepResult* other) {
      return other->position != step.position;
    };
    with_step = with_step && std::any_of(steps_.begin(), steps_.end(), elsewhere);
    std::string detail = with_step ? StepLabel(step, steps_) : "";
    for (const SweptValue& value : step.swept) {
      if (value.flag != chart_.x) detail = JoinLabels(detail, value.flag + "=" + value.text);
    }
    return detail;
  }

  // Fails unless the chart's flag was swept over two numbers or more.
  bool FindSweptNumbers() {
    std::vector<std::pair<double, std::string>> values;
    for (const StepResult* step : steps_) {
      const SweptValue* value = FindSwept(*step, chart_.x);
      if (value == nullptr) continue;
      if (!value->number) return false;
      AddIfAbsent(values, {*value->number, value->text});
    }
    if (values.size() < 2) return false;
    std::sort(values.begin(), values.end());
    for (const auto& [number, text] : values) plot_.x_ticks.push_back({number, text});
    return true;
  }

  void AddSweep() {
    plot_.kind = Plot::Kind::kSweep;
    plot_.x_label = chart_.x == "threads" ? "clients" : "--" + chart_.x;
    for (const StepResult* step : steps_) {
      std::vector<PlotPoint>& points = SeriesOf(*step, DetailOf(*step, true)).points;
      const double y = ValueOf(*step, chart_.metric).value_or(0);
      if (const SweptValue* value = FindSwept(*step, chart_.x)) {
        points.push_back(PointOf(*step, chart_.metric, value->number.value_or(0), y));
      } else {  // The flag means nothing to this side, which is then a level line.
        points.push_back(PointOf(*step, chart_.metric, plot_.x_ticks.front().value, y));
        points.push_back(PointOf(*step, chart_.metric, plot_.x_ticks.back().value, y));
      }
      std::stable_sort(points.begin(), points.end(),
                       [](const PlotPoint& a, const PlotPoint& b) { return a.x < b.x; });
    }
  }

  // Those in the chart's own unit that name one of its points.
  void AddPublishedPoints() {
    for (const Published& figure : OutlineOfPart(results_, part_).published) {
      if (figure.ours.over || figure.ours.metric != chart_.metric) continue;
      const Selector& selector = figure.ours.of;
      const std::vector<std::string_view> wanted = Split(selector.swept, ' ');
      const auto is_wanted = [&wanted](const SweptValue& value) {
        return std::count(wanted.begin(), wanted.end(), value.flag + "=" + value.declared) > 0;
      };
      for (const StepResult* step : steps_) {
        const SweptValue* value = FindSwept(*step, chart_.x);
        if (value == nullptr || step->configuration.name != selector.config ||
            (!selector.step.empty() && selector.step != step->name) ||
            !std::all_of(step->swept.begin(), step->swept.end(), is_wanted)) {
          continue;
        }
        PlotSeries& series = SeriesOf(*step, "published");
        series.published = true;
        series.points.push_back({.x = value->number.value_or(0), .y = figure.value});
        break;
      }
    }
  }

  // The sides ran in turn. Here each step starts at the same time on all of them.
  void AddTimeSeries() {
    plot_.kind = Plot::Kind::kTimeSeries;
    plot_.x_label = "seconds";
    double start = 0;
    double end = 0;
    std::optional<size_t> position;
    for (const StepResult* step : steps_) {
      const Measurement& run = step->measurement;
      if (std::exchange(position, step->position) != step->position) {
        start = end;
        if (run.total.ops == 1) plot_.events.push_back({start, step->name});
      }
      end = std::max(end, start + Seconds(run.elapsed));
      if (run.total.ops == 1) continue;
      std::vector<PlotPoint>& points = SeriesOf(*step, DetailOf(*step, false)).points;
      bool gap = true;
      for (const SeriesSample& sample : run.series) {
        const std::optional<double> y = ValueOf(sample, chart_.metric);
        const bool after_gap = std::exchange(gap, !y);
        if (!y) continue;
        const double to = start + Seconds(sample.end);
        const double from = to - Seconds(sample.length);
        // A line goes through the middles of the intervals, and out to the ends of the outer ones.
        if (after_gap) points.push_back({.x = from, .y = *y, .after_gap = true});
        points.push_back({.x = (from + to) / 2, .y = *y});
        if (&sample == &run.series.back()) points.push_back({.x = to, .y = *y});
      }
    }
  }

  void AddBars() {
    std::vector<std::string> groups;
    for (const StepResult* step : steps_) {
      std::string group = DetailOf(*step, true);
      if (const SweptValue* value = FindSwept(*step, chart_.x)) {
        group = JoinLabels(group, value->flag + "=" + value->text);
      }
      const auto x = static_cast<double>(AddIfAbsent(groups, group));
      if (plot_.x_ticks.size() < groups.size()) plot_.x_ticks.push_back({x, group});
      SeriesOf(*step, "").points.push_back(
          PointOf(*step, chart_.metric, x, ValueOf(*step, chart_.metric).value_or(0)));
    }
    if (chart_.groups.size() != groups.size()) return;
    for (size_t i = 0; i < groups.size(); ++i)
      plot_.x_ticks[i] = {plot_.x_ticks[i].value, chart_.groups[i]};
  }

  const Results& results_;
  const size_t part_;
  const Chart& chart_;
  StepList steps_;
  std::vector<std::string> details_;
  Plot plot_;
};

// Throughput and response time: against each swept flag or else as bars, and over time.
std::vector<Chart> SuitableCharts(const StepList& steps) {
  std::vector<std::string> flags;
  std::vector<std::string> names;
  std::vector<std::string> single_operations;
  for (const StepResult* step : steps) {
    for (const SweptValue& value : step->swept) AddIfAbsent(flags, value.flag);
    AddIfAbsent(step->measurement.total.ops == 1 ? single_operations : names, step->name);
  }
  if (flags.empty()) flags.emplace_back();
  std::vector<Chart> charts;
  for (const std::string& name : names) {
    for (const std::string& flag : flags) {
      charts.push_back({"Throughput of " + name, metric::kOpsPerSecond, flag, name});
      charts.push_back({"Response time of " + name, metric::kP99Ms, flag, name});
    }
  }
  const auto has_series = [](const StepResult* step) {
    return step->swept.empty() && step->measurement.series.size() > 2;
  };
  if (std::any_of(steps.begin(), steps.end(), has_series)) {
    charts.push_back({"Throughput over time", metric::kOpsPerSecond, kOverTime});
    charts.push_back({"Response time over time", metric::kP99Ms, kOverTime});
  }
  for (const std::string& name : single_operations) {
    charts.push_back({"Time of " + name, metric::kSeconds, flags[0], name});
  }
  return charts;
}

bool SpansRatio(const Plot& plot, double PlotPoint::*coordinate, double ratio) {
  std::vector<double> values;
  for (const PlotSeries& series : plot.series) {
    for (const PlotPoint& point : series.points) values.push_back(point.*coordinate);
  }
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  return *least > 0 && *most >= ratio * *least;
}

Plot PublishedRatios(const Results& results, size_t part) {
  const bool emulated = AnyEmulated(MeasuredSteps(results, part));
  Plot plot = {.title = "Ours beside the published",
               .y_label = "ratio",
               .unit = "×",
               .emulated = emulated,
               .quick = results.outline.quick,
               .series = {{.label = "published", .side = kPublishedSide, .published = true},
                          {.label = "ours", .side = kOurSide}}};
  for (const Published& figure : OutlineOfPart(results, part).published) {
    const std::optional<double> ours = Evaluate(results, part, figure.ours);
    if (!figure.ours.over || !ours) continue;
    const auto x = static_cast<double>(plot.x_ticks.size());
    plot.x_ticks.push_back({x, figure.what});
    plot.series[0].points.push_back({.x = x, .y = figure.value});
    plot.series[1].points.push_back({.x = x, .y = *ours});
  }
  if (plot.x_ticks.empty()) plot.series.clear();
  return plot;
}

}  // namespace

size_t SideIndex(const Results& results, std::string_view config) {
  constexpr std::array<std::string_view, 3> kUsual = {"hdd", "hdd+flash", "ssd"};
  std::vector<std::string> sides(kUsual.size());
  for (const StepResult& step : results.steps) {
    const std::string& name = step.configuration.name;
    const size_t usual =
        std::find(kUsual.begin(), kUsual.end(), WithoutDriveCounts(name)) - kUsual.begin();
    if (usual < kUsual.size() && sides[usual].empty()) sides[usual] = name;
    const size_t index = AddIfAbsent(sides, name);
    if (name == config) return index;
  }
  return sides.size();
}

std::vector<Plot> PlotsOfPart(const Results& results, size_t part) {
  const std::vector<Chart>& declared = OutlineOfPart(results, part).charts;
  const std::vector<Chart> charts =
      declared.empty() ? SuitableCharts(MeasuredSteps(results, part)) : declared;
  std::vector<Plot> plots;
  for (const Chart& chart : charts) {
    Plot plot = PlotBuilder(results, part, chart).Build();
    if (plot.series.empty()) continue;
    if (declared.empty() && plot.kind != Plot::Kind::kBars) {
      plot.log_x = plot.kind == Plot::Kind::kSweep && SpansRatio(plot, &PlotPoint::x, kLogXRatio);
      plot.log_y = SpansRatio(plot, &PlotPoint::y, kLogYRatio);
    }
    plots.push_back(std::move(plot));
  }
  if (Plot ratios = PublishedRatios(results, part); !ratios.series.empty()) {
    plots.push_back(std::move(ratios));
  }
  return plots;
}

}  // namespace warmstone
