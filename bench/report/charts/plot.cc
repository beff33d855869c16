#include <array>

#include "bench/report/charts/chart.h"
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

class PlotBuilder {
 public:
  PlotBuilder(const PartResults& part, const Chart& chart)
      : part_(part), chart_(chart), steps_(part.steps) {
    std::erase_if(steps_, [&chart](const StepResult* step) {
      if (chart.x == kOverTime && step->IsOneOperation()) return false;  // It is an event.
      if (!chart.step.empty() && step->name != chart.step) return true;
      return chart.x != kOverTime && !ValueOf(*step, chart.metric);
    });
    plot_ = {.title = chart.title,
             .y_label = WordsFor(chart.metric).label,
             .log_x = chart.log_x,
             .log_y = chart.log_y,
             .emulated = std::ranges::any_of(steps_, &StepResult::emulated),
             .quick = part.all.outline.quick};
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
  PlotPoint PointOf(const StepResult& step, double x) const {
    const double y = ValueOf(step, chart_.metric).value_or(0);
    if (chart_.metric == metric::kP99Ms) {
      const Spread spread = step.SpreadOf(&Repeat::p99_us);
      return {x, y, spread.least / 1e3, spread.most / 1e3};
    }
    const Spread spread = step.SpreadOf(&Repeat::ops_per_second);
    return chart_.metric == metric::kOpsPerSecond ? PlotPoint{x, y, spread.least, spread.most}
                                                  : PlotPoint{x, y};
  }

  PlotSeries& SeriesOf(const StepResult& step, const std::string& detail) {
    const bool all_emulated = std::ranges::all_of(steps_, &StepResult::emulated);
    const std::string label = all_emulated ? step.side() : step.SideLabel();
    for (PlotSeries& series : plot_.series) {
      if (series.label == label && series.detail == detail) return series;
    }
    return plot_.series.emplace_back(PlotSeries{label, detail, SideIndex(part_.all, step.side()),
                                                AddIfAbsent(details_, detail)});
  }

  // What sets a result apart, besides its side and the chart's own flag.
  std::string DetailOf(const StepResult& step, bool with_step) const {
    with_step = with_step && steps_.front()->position != steps_.back()->position;
    std::string detail = with_step ? StepLabel(step, steps_) : "";
    for (const SweptValue& value : step.swept) {
      if (value.flag != chart_.x) detail = JoinLabels(detail, value.Assignment());
    }
    return detail;
  }

  // Fails unless the chart's flag was swept over two numbers or more.
  bool FindSweptNumbers() {
    std::vector<std::pair<double, std::string>> values;
    for (const StepResult* step : steps_) {
      const SweptValue* value = step->FindSwept(chart_.x);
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
      if (const SweptValue* value = step->FindSwept(chart_.x)) {
        points.push_back(PointOf(*step, value->number.value_or(0)));
      } else {  // The flag means nothing to this side, which is then a level line.
        points.push_back(PointOf(*step, plot_.x_ticks.front().value));
        points.push_back(PointOf(*step, plot_.x_ticks.back().value));
      }
      std::ranges::stable_sort(points, {}, &PlotPoint::x);
    }
  }

  // Those in the chart's own unit that name one of its points.
  void AddPublishedPoints() {
    for (const Published& figure : part_.outline.published) {
      if (figure.ours.over || figure.ours.metric != chart_.metric) continue;
      const Selector& selector = figure.ours.of;
      const auto is_wanted = [wanted = Split(selector.swept, ' ')](const SweptValue& value) {
        return std::ranges::count(wanted, value.AsDeclared()) > 0;
      };
      for (const StepResult* step : steps_) {
        const SweptValue* value = step->FindSwept(chart_.x);
        if (value == nullptr || step->side() != selector.config ||
            (!selector.step.empty() && selector.step != step->name) ||
            !std::ranges::all_of(step->swept, is_wanted)) {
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
        if (step->IsOneOperation()) plot_.events.push_back({start, step->name});
      }
      end = std::max(end, start + Seconds(run.elapsed));
      if (step->IsOneOperation()) continue;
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
      if (const SweptValue* value = step->FindSwept(chart_.x)) {
        group = JoinLabels(group, value->Assignment());
      }
      const auto x = static_cast<double>(AddIfAbsent(groups, group));
      SeriesOf(*step, "").points.push_back(PointOf(*step, x));
    }
    for (const std::string& group :
         chart_.groups.size() == groups.size() ? chart_.groups : groups) {
      plot_.x_ticks.push_back({static_cast<double>(plot_.x_ticks.size()), group});
    }
  }

  const PartResults& part_;
  const Chart& chart_;
  StepList steps_;
  std::vector<std::string> details_;
  Plot plot_;
};

// Throughput and response time: against each swept flag or else as bars, and over time.
std::vector<Chart> SuitableCharts(const StepList& steps) {
  std::vector<std::string> flags = SweptFlagsOf(steps);
  std::vector<std::string> names;
  std::vector<std::string> single_operations;
  for (const StepResult* step : steps) {
    AddIfAbsent(step->IsOneOperation() ? single_operations : names, step->name);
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
  if (std::ranges::any_of(steps, has_series)) {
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

Plot PublishedRatios(const PartResults& part) {
  Plot plot = {.title = "Ours beside the published",
               .y_label = "ratio",
               .unit = "×",
               .emulated = part.emulated,
               .quick = part.all.outline.quick,
               .series = {{.label = "published", .side = kPublishedSide, .published = true},
                          {.label = "ours", .side = kOurSide}}};
  for (const Published& figure : part.outline.published) {
    const std::optional<double> ours = part.Evaluate(figure.ours);
    if (!figure.ours.over || !ours) continue;
    const auto x = static_cast<double>(plot.x_ticks.size());
    plot.x_ticks.push_back({x, figure.what});
    plot.series[0].points.push_back({.x = x, .y = figure.value});
    plot.series[1].points.push_back({.x = x, .y = *ours});
  }
  return plot;
}

}  // namespace

size_t SideIndex(const Results& results, std::string_view config) {
  constexpr std::array<std::string_view, 3> kUsual = {"hdd", "hdd+flash", "ssd"};
  std::vector<std::string> sides(kUsual.size());
  for (const StepResult& step : results.steps) {
    const std::string& name = step.side();
    const size_t usual = std::ranges::find(kUsual, WithoutDriveCounts(name)) - kUsual.begin();
    if (usual < kUsual.size() && sides[usual].empty()) sides[usual] = name;
    const size_t index = AddIfAbsent(sides, name);
    if (name == config) return index;
  }
  return sides.size();
}

std::vector<Plot> PlotsOf(const PartResults& part) {
  const std::vector<Chart>& declared = part.outline.charts;
  std::vector<Plot> plots;
  for (const Chart& chart : declared.empty() ? SuitableCharts(part.steps) : declared) {
    Plot plot = PlotBuilder(part, chart).Build();
    if (plot.series.empty()) continue;
    if (declared.empty() && plot.kind != Plot::Kind::kBars) {
      plot.log_x = plot.kind == Plot::Kind::kSweep && SpansRatio(plot, &PlotPoint::x, kLogXRatio);
      plot.log_y = SpansRatio(plot, &PlotPoint::y, kLogYRatio);
    }
    plots.push_back(std::move(plot));
  }
  if (const Plot ratios = PublishedRatios(part); !ratios.x_ticks.empty()) plots.push_back(ratios);
  return plots;
}

}  // namespace warmstone
