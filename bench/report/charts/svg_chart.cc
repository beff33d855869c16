#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "bench/report/charts/chart.h"
#include "cli/report/formatting.h"

namespace warmstone {
namespace {

// Lengths are in the drawing's own units. It is narrow, so that a phone hardly shrinks its text.
constexpr double kWidth = 440;
constexpr double kMargin = 14;
constexpr double kRight = kWidth - kMargin;
constexpr double kFileZoom = 1.25;
constexpr double kPlotHeight = 200;
constexpr double kLineHeight = 17;
constexpr double kBarHeight = 15;
constexpr size_t kTitleCharacters = 46;
constexpr size_t kLabelCharacters = 60;

constexpr std::string_view kMuted = R"(fill="#57606a")";
constexpr std::string_view kMutedCentred = R"(fill="#57606a" text-anchor="middle")";
constexpr std::string_view kMutedAtEnd = R"(fill="#57606a" text-anchor="end")";
constexpr std::string_view kGridStroke = R"(stroke="#e4e7eb")";
constexpr std::string_view kAxisStroke = R"(stroke="#8c959f")";

// Circle, square, triangle, diamond and inverted triangle, from their centres.
constexpr std::array<std::string_view, 5> kMarkers = {
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z", "m-3-3h6v6h-6z", "m0-4.2l4 7h-8z",
    "m0-4.3l4.3 4.3l-4.3 4.3l-4.3-4.3z", "m0 4.2l4-7h-8z"};
constexpr std::string_view kRing = "m-6.5 0a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0z";
constexpr std::array<std::string_view, 5> kDashes = {"none", "6 3", "1.5 3", "9 3 2 3", "12 6"};

// A guess for the widest common sans-serif font, since no text can be measured here.
double TextWidth(std::string_view text) {
  const auto count = [text](std::string_view characters) {
    return static_cast<double>(std::ranges::count_if(
        text, [characters](char byte) { return characters.find(byte) != std::string_view::npos; }));
  };
  return 7.6 * static_cast<double>(CountCharacters(text)) - 3.4 * count(" ,.:;()-fijlrt") +
         3 * count("+=%MWmw");
}

std::string StrokeOf(const PlotSeries& series) {
  return fmt::format(R"(fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}")",
                     ColourOfSide(series.side), kDashes[series.variant % kDashes.size()]);
}

// Draws from the top down.
class ChartDrawing {
 public:
  explicit ChartDrawing(const Plot& plot) : plot_(plot) {}

  std::string Draw() && {
    Wrapped(plot_.context, kLabelCharacters, kLineHeight, kMuted);
    Wrapped(plot_.title, kTitleCharacters, kLineHeight + 2,
            R"(font-size="14.5" font-weight="600")");
    std::string warning = plot_.emulated ? "Emulated devices" : "";
    if (plot_.quick) warning += plot_.emulated ? "; a quick run" : "A quick run";
    if (!warning.empty()) Text(kMargin, y_ += kLineHeight, warning, R"(fill="#9a6700")");
    if (plot_.kind == Plot::Kind::kBars) {
      DrawBars();
    } else {
      DrawLegend();
      DrawLines();
    }
    const double height = std::ceil(y_ + kMargin);
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" width="{:.0f}" )"
        R"(height="{:.0f}" role="img" font-family="system-ui,Helvetica,Arial,sans-serif" )"
        R"(font-size="12" fill="#1f2328">)"
        "\n<title>{}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}</svg>\n",
        kWidth, height, kWidth * kFileZoom, height * kFileZoom,
        EscapeMarkup(plot_.title + (plot_.emulated ? " (emulated)" : "")), body_);
  }

 private:
  void Text(double x, double y, std::string_view text, std::string_view attributes = "") {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                         EscapeMarkup(text));
  }

  void Wrapped(std::string_view text, size_t characters, double height, std::string_view style) {
    for (const auto& line : WrapText(text, characters)) Text(kMargin, y_ += height, line, style);
  }

  void Line(double x1, double y1, double x2, double y2, std::string_view attributes) {
    body_ +=
        fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" {}/>\n", x1, y1, x2, y2, attributes);
  }

  // A published figure is a ring, so that ours shows inside it where the two agree.
  void Marker(const PlotSeries& series, double x, double y, const std::string& tooltip) {
    const std::string_view colour = ColourOfSide(series.side);
    body_ += fmt::format(
        R"(<path d="M{:.1f} {:.1f}{}" fill="{}" stroke="{}" stroke-width="{}"><title>{}</title>)"
        "</path>\n",
        x, y, series.published ? kRing : kMarkers[series.side % kMarkers.size()],
        series.published ? "none" : colour, colour, series.published ? 1.2 : 0.5,
        EscapeMarkup(tooltip));
  }

  // The sides by their colours, and then in grey what the dashes and rings mean on any side.
  void DrawLegend() {
    constexpr double kSampleWidth = 24;
    std::vector<PlotSeries> entries;
    const auto add = [&entries](PlotSeries entry) {
      const bool known = std::ranges::count(entries, entry.label, &PlotSeries::label) > 0;
      if (!known && !entry.label.empty()) entries.push_back(std::move(entry));
    };
    for (const PlotSeries& series : plot_.series) add({.label = series.label, .side = series.side});
    for (const PlotSeries& series : plot_.series) {
      add({series.detail, "", kOurSide, series.variant, series.published});
    }
    double x = kMargin;
    y_ += kLineHeight + 4;
    for (const PlotSeries& entry : entries) {
      const double width = kSampleWidth + 5 + TextWidth(entry.label);
      if (x > kMargin && x + width > kRight) {
        x = kMargin;
        y_ += kLineHeight;
      }
      if (!entry.published) Line(x, y_ - 4, x + kSampleWidth, y_ - 4, StrokeOf(entry));
      if (entry.published || (plot_.kind == Plot::Kind::kSweep && entry.side != kOurSide)) {
        Marker(entry, x + kSampleWidth / 2, y_ - 4, entry.label);
      }
      Text(x + kSampleWidth + 5, y_, entry.label);
      x += width + 12;
    }
  }

  void ChooseAxes() {
    double least = std::numeric_limits<double>::infinity();
    double least_positive = least;
    double most = 0;
    double last_x = 0;
    for (const PlotSeries& series : plot_.series) {
      for (const PlotPoint& point : series.points) {
        least = std::min(least, point.y);
        for (const double y : {point.y, point.least}) {
          if (y > 0) least_positive = std::min(least_positive, y);
        }
        most = std::max({most, point.y, point.most});
        last_x = std::max(last_x, point.x);
      }
    }
    // A logarithmic scale has no place for 0.
    y_axis_ = plot_.log_y && least > 0 ? Axis::Logarithmic(least_positive, most)
                                       : Axis::Linear(least, most);
    if (plot_.kind == Plot::Kind::kTimeSeries) {
      x_axis_ = Axis::Linear(0, last_x);
      x_axis_.high = last_x;
      std::erase_if(x_axis_.ticks, [last_x](const Tick& tick) { return tick.value > last_x; });
    } else {
      const double first_x = plot_.x_ticks.front().value;
      x_axis_ = {first_x, plot_.x_ticks.back().value, plot_.log_x && first_x > 0, plot_.x_ticks};
    }
  }

  double X(double value) const {
    constexpr double kInset = 12;
    return left_ + kInset + x_axis_.Fraction(value) * (kRight - left_ - 2 * kInset);
  }
  double Y(double value) const { return bottom_ - y_axis_.Fraction(value) * kPlotHeight; }

  void DrawAxes() {
    const auto titled = [](const std::string& label, const Axis& axis) {
      return label + (axis.logarithmic ? " (log scale)" : "");
    };
    Text(kMargin, y_ += kLineHeight + 5, titled(plot_.y_label, y_axis_), kMuted);
    bottom_ = y_ + 14 + kPlotHeight;
    for (const Tick& tick : y_axis_.ticks) {
      left_ = std::max(left_, kMargin + TextWidth(tick.label) + 8);
    }
    for (const Tick& tick : y_axis_.ticks) {
      Line(left_, Y(tick.value), kRight, Y(tick.value), kGridStroke);
      Text(left_ - 6, Y(tick.value) + 4, tick.label, kMutedAtEnd);
    }
    Line(left_, bottom_, kRight, bottom_, kAxisStroke);
    double free_from = 0;
    for (const Tick& tick : x_axis_.ticks) {
      const double x = X(tick.value);
      Line(x, bottom_, x, bottom_ + 4, kAxisStroke);
      const double half_width = TextWidth(tick.label) / 2 + 3;
      if (x - half_width < free_from) continue;
      Text(std::min(x, kWidth - half_width), bottom_ + kLineHeight, tick.label, kMutedCentred);
      free_from = x + half_width;
    }
    y_ = bottom_ + 2 * kLineHeight + 2;
    Text((left_ + kRight) / 2, y_, titled(plot_.x_label, x_axis_), kMutedCentred);
  }

  void DrawLines() {
    ChooseAxes();
    DrawAxes();
    for (size_t i = 0; i < plot_.events.size(); ++i) {
      const Tick& event = plot_.events[i];
      const double top = bottom_ - kPlotHeight;
      Line(X(event.value), bottom_, X(event.value), top,
           R"(stroke="#57606a" stroke-dasharray="2 3")");
      Text(std::min(X(event.value) + 4, kRight - TextWidth(event.label)),
           top + 13 * static_cast<double>(1 + i % 3), event.label, kMuted);
    }
    for (const PlotSeries& series : plot_.series) {
      if (!series.published) DrawPath(series);
    }
    if (plot_.kind != Plot::Kind::kSweep) return;
    for (const PlotSeries& series : plot_.series) {
      const std::string name = series.label + (series.detail.empty() ? "" : ", " + series.detail);
      for (const PlotPoint& point : series.points) {
        if (point.most > point.least) {
          body_ += fmt::format(
              "<path d=\"M{:.1f} {:.1f}h6h-3V{:.1f}h-3h6\" fill=\"none\" "
              "stroke=\"{}\"/>\n",
              X(point.x) - 3, Y(point.least), Y(point.most), ColourOfSide(series.side));
        }
        Marker(series, X(point.x), Y(point.y), name + ": " + FormatNumber(point.y));
      }
    }
  }

  void DrawPath(const PlotSeries& series) {
    std::string path;
    for (const PlotPoint& point : series.points) {
      const char command = path.empty() || point.after_gap ? 'M' : 'L';
      path += fmt::format("{}{:.1f} {:.1f}", command, X(point.x), Y(point.y));
    }
    body_ += fmt::format("<path d=\"{}\" {} stroke-linejoin=\"round\"/>\n", path, StrokeOf(series));
  }

  // Level bars, each with its name and figure, so that they need neither a legend nor an axis.
  void DrawBars() {
    std::vector<double> longest(plot_.x_ticks.size());
    for (const PlotSeries& series : plot_.series) {
      left_ = std::clamp(kMargin + TextWidth(series.label) + 8, left_, kWidth / 2);
      for (const PlotPoint& point : series.points) {
        double& most = longest[static_cast<size_t>(point.x)];
        most = std::max({most, point.y, point.most});
      }
    }
    const double most = *std::max_element(longest.begin(), longest.end());
    const bool own_scales = plot_.log_y && longest.size() > 1;
    const std::string label = plot_.y_label + (own_scales ? "; each group has its own scale" : "");
    Wrapped(label, kLabelCharacters, kLineHeight, kMuted);
    const double room = kRight - left_ - TextWidth(FormatNumber(most) + plot_.unit) - 22;
    for (size_t group = 0; group < longest.size(); ++group) {
      y_ += 6;
      const std::string& name = plot_.x_ticks[group].label;
      Wrapped(name, kLabelCharacters - 6, kLineHeight - 2, R"(font-weight="600")");
      y_ += 4;
      const double full = own_scales ? longest[group] : most;
      for (const PlotSeries& series : plot_.series) {
        for (const PlotPoint& point : series.points) {
          if (static_cast<size_t>(point.x) == group) Bar(series, point, full > 0 ? room / full : 0);
        }
      }
    }
  }

  void Bar(const PlotSeries& series, const PlotPoint& point, double scale) {
    const double top = y_ + 3;
    y_ = top + kBarHeight;
    const double length = std::max(point.y * scale, 1.0);
    const std::string fitted =
        fmt::format(R"({} textLength="{:.0f}" lengthAdjust="spacingAndGlyphs")", kMutedAtEnd,
                    left_ - kMargin - 6);
    const bool fits = kMargin + TextWidth(series.label) <= left_;
    Text(left_ - 6, y_ - 3.5, series.label, fits ? kMutedAtEnd : fitted);
    body_ += fmt::format(
        "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{}\" rx=\"1.5\" fill=\"{}\"/>\n",
        left_, top, length, kBarHeight, ColourOfSide(series.side));
    if (point.most > point.least) {
      body_ += fmt::format(
          "<path d=\"M{:.1f} {:.1f}v7v-3.5H{:.1f}v-3.5v7\" fill=\"none\" stroke=\"#1f2328\"/>\n",
          left_ + point.least * scale, top + 4, left_ + point.most * scale);
    }
    Text(left_ + std::max(length, point.most * scale) + 5, y_ - 3.5,
         (series.published ? FormatGiven(point.y) : FormatNumber(point.y)) + plot_.unit);
  }

  const Plot& plot_;
  std::string body_;
  double y_ = 6;  // The baseline of what was drawn last.
  double left_ = 0;
  double bottom_ = 0;
  Axis x_axis_;
  Axis y_axis_;
};

}  // namespace

std::string FormatSvg(const Plot& plot) { return ChartDrawing(plot).Draw(); }

std::string_view ColourOfSide(size_t side) {
  // Okabe and Ito's colours, with wine for their yellow, which is faint on white.
  constexpr std::array<std::string_view, 8> kColours = {"#d55e00", "#0072b2", "#009e73", "#cc79a7",
                                                        "#e69f00", "#56b4e9", "#882255", "#000000"};
  if (side == kPublishedSide) return "#b6bcc4";
  if (side == kOurSide) return "#39424e";
  return kColours[side % kColours.size()];
}

}  // namespace warmstone
