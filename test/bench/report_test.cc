#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "bench/report/charts/chart.h"
#include "bench/report/reports.h"
#include "bench/report/tables.h"
#include "bench/report/text_report.h"
#include "cli/report/formatting.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "util/text.h"

namespace warmstone {
namespace {

using Texts = std::vector<std::string>;

// A second of `ops` requests, by `threads` clients of a sweep.
StepResult SweptStep(const std::string& side, int threads, uint64_t ops) {
  const std::string text = std::to_string(threads);
  StepResult step = {.name = "readrandom", .reads = true};
  step.configuration = {.name = side, .data = Unwrap(DeviceProfile::Parse("hdd"))};
  step.swept = {{"threads", text, threads, text}};
  step.measurement = {.elapsed = std::chrono::seconds(1), .total = {.ops = ops}};
  step.measurement.clients.resize(threads);
  step.measurement.latencies.push_back({"read"});
  step.measurement.latencies[0].histogram.Add(std::chrono::milliseconds(threads));
  return step;
}

Results SweptExperiment() {
  const Quantity gain = {.of = {"ssd", "threads=1"}, .over = Selector{"hdd", "threads=1"}};
  const Quantity unmeasured = {.of = {"ssd", "threads=2"}};
  const PartOutline part = {
      .title = "Reads",
      .charts = {{.title = "Throughput", .x = "threads", .log_x = true}},
      .published = {{"Gain", "Table 1", 3.8, gain},
                    {"Disk", "Table 2", 255, {.of = {"hdd", "threads=1"}}},
                    {"Two clients", "Table 3", 7, unmeasured}},
      .findings = {{.claim = "Thrice", .quantity = gain, .bounds = {3}, .otherwise = "Unsaid."},
                   {.claim = "Tenfold", .quantity = gain, .bounds = {10}, .otherwise = "No CPU."},
                   {.claim = "Two", .quantity = unmeasured, .bounds = {0}}}};
  return {.steps = {SweptStep("hdd", 1, 200), SweptStep("hdd", 64, 500), SweptStep("ssd", 1, 900),
                    SweptStep("ssd", 64, 12'500)},
          .outline = {.experiment = "trial", .title = "A trial", .parts = {part}}};
}

Texts ColumnOf(const ReportTable& table, const std::string& heading) {
  const size_t index = std::ranges::find(table.headings, heading) - table.headings.begin();
  Texts cells;
  for (const ReportTable::Row& row : table.rows) cells.push_back(row.cells.at(index));
  return cells;
}

// Every element is closed in turn, and no figure went astray.
bool IsWellFormed(std::string_view svg) {
  Texts open;
  for (size_t at = svg.find('<'); at != std::string_view::npos; at = svg.find('<', at + 1)) {
    const std::string_view tag = svg.substr(at + 1, svg.find('>', at) - at - 1);
    for (const char* stray : {"nan", "inf", "<"}) {
      if (tag.find(stray) != std::string_view::npos) return false;
    }
    if (!tag.starts_with('/')) {
      if (!tag.ends_with('/')) open.emplace_back(tag.substr(0, tag.find(' ')));
    } else if (!open.empty() && open.back() == tag.substr(1)) {
      open.pop_back();
    } else {
      return false;
    }
  }
  return open.empty() && svg.starts_with("<svg xmlns=");
}

TEST_CASE("a figure has three significant digits") {
  CHECK(FormatNumber(0.031416) == "0.0314");
  CHECK(FormatNumber(99.97) == "100");
  CHECK(FormatNumber(999.7) == "1,000");
  CHECK(FormatNumber(-1234567) == "-1,234,567");
  CHECK(FormatGiven(3.8) == "3.8");
  CHECK(FormatGiven(20) == "20");
  CHECK(FormatLatency(1234) == "1.23 ms");
}

TEST_CASE("an axis takes in its values, with a few distinct labels") {
  for (double least = 0.0013; least < 1e8; least *= 3.7) {
    for (const double ratio : {1.0, 1.01, 9.0, 150.0, 1e5}) {
      const double most = least * ratio;
      for (const Axis& axis : {Axis::Linear(least, most), Axis::Logarithmic(least, most)}) {
        CAPTURE(least, most, axis.logarithmic);
        Texts labels;
        for (const Tick& tick : axis.ticks) AddIfAbsent(labels, tick.label);
        REQUIRE((axis.low <= least && axis.high >= most));
        REQUIRE((labels.size() == axis.ticks.size() && labels.size() >= 2 && labels.size() <= 10));
      }
    }
  }
  CHECK(Axis::Logarithmic(1, 100).Fraction(10) == Approx(0.5));
}

TEST_CASE("each side is compared with the first at the same point of a sweep") {
  Results results = SweptExperiment();
  results.steps[3].repeats = {{12'000, 1}, {12'500, 1}, {13'000, 1}};
  results.steps.push_back(SweptStep("ssd", 8, 1));
  results.steps.back().measurement.stopped_early = true;
  const ReportTable table = ResultsTable(PartsOf(results)[0]);
  CHECK(ColumnOf(table, "threads") == Texts{"1", "1", "64", "64"});
  CHECK(ColumnOf(table, "gain") == Texts{"1.00x", "4.50x", "1.00x", "25.00x"});
  CHECK(ColumnOf(table, "repeats (sd)").back() == "12,000-13,000 (4.0%)");
  CHECK(ColumnOf(table, "config")[0] == "hdd (emulated)");
}

TEST_CASE("a table says when a device or the clients could not keep up") {
  Results results = SweptExperiment();
  CHECK(ResultsTable(PartsOf(results)[0]).notes.empty());
  for (const size_t i : {0, 2, 3}) {
    DeviceUsage& device =
        results.steps[i].usage.emulated_devices.emplace_back(DeviceUsage{"data", "hdd"});
    device.statistics.timed_calls = 100;
    device.statistics.slower_than_profile = 10 * i;
  }
  results.steps[1].offered_rate = 800;
  results.steps[1].measurement.backlog = 300;
  const Texts notes = ResultsTable(PartsOf(results)[0]).notes;
  REQUIRE(notes.size() == 2);
  CHECK_CONTAINS(notes[0], "On hdd, the clients fell behind the offered 800");
  CHECK_CONTAINS(
      notes[1], "On ssd, the real device was slower than the emulated hdd (data): at worst in 30%");
}

TEST_CASE("findings are judged, and published figures stand beside ours, in every report") {
  const Results results = SweptExperiment();
  CHECK(ColumnOf(PublishedTable(PartsOf(results)[0]), "ours (emulated)") ==
        Texts{"4.50x", "200/s"});
  for (const std::string& report : {FormatComparison(results), FormatHtml(results)}) {
    for (const char* words : {"3.8x", "does not hold", "4.50x; needs at least 10x", "No CPU."}) {
      CHECK_CONTAINS(report, words);
    }
    CHECK(report.find("Unsaid") == std::string::npos);
  }
  const auto json = nlohmann::json::parse(FormatJson(results));
  CHECK(json.at("results").at(1).at("sweep").at("threads").get<int>() == 64);
  CHECK(json.at("experiment").at("published").at(0).at("ours").get<double>() == 4.5);
  Texts holds;
  for (const auto& finding : json.at("experiment").at("findings")) {
    holds.push_back(finding.at("holds").dump());
  }
  CHECK(holds == Texts{"true", "false", "null"});
}

TEST_CASE("a chart has each side's figures, and the published ones that fit it") {
  const std::vector<Plot> plots = PlotsOf(PartsOf(SweptExperiment())[0]);
  REQUIRE(plots.size() == 2);
  REQUIRE(plots[0].series.size() == 3);
  CHECK(plots[0].series[1].points.at(1).x == 64);
  CHECK(plots[0].series[1].points.at(1).y == 12'500);
  CHECK(plots[0].series[2].published);
  CHECK(plots[0].series[2].points.at(0).y == 255);
  CHECK(plots[1].series.at(0).points.at(0).y == 3.8);
  CHECK(plots[1].series.at(1).points.at(0).y == 4.5);
}

TEST_CASE("in a time series, a step starts when the slowest side has ended the last") {
  Results results = {.steps = std::vector(3, SweptStep("hdd", 1, 10))};
  for (size_t i = 0; i < 3; ++i) {
    results.steps[i].position = i;
    results.steps[i].measurement.series = {{FromSeconds(1), FromSeconds(1), 10 + i}};
  }
  results.steps[1].name = "reopen";
  results.steps[1].measurement.total.ops = 1;
  results.outline.parts = {{.charts = {{.x = kOverTime, .step = results.steps[0].name}}}};
  results.steps.push_back(SweptStep("ssd", 1, 10));
  results.steps.back().measurement.elapsed = FromSeconds(3);
  const Plot plot = PlotsOf(PartsOf(results)[0]).at(0);
  const std::vector<PlotPoint>& points = plot.series.at(0).points;
  CHECK(points.front().y == 10);
  CHECK(points.back().x == 5);
  CHECK(points.back().y == 12);
  CHECK(plot.events.at(0).value == 3);
}

TEST_CASE("the usual sides keep their colours, and no two share one") {
  const Results results = {.steps = {SweptStep("ssd:4", 1, 9), SweptStep("nvme", 1, 9),
                                     SweptStep("hdd:12+flash", 1, 9), SweptStep("ssd:8", 1, 9)}};
  std::vector<size_t> sides;
  for (const StepResult& step : results.steps) {
    sides.push_back(SideIndex(results, step.configuration.name));
  }
  CHECK(sides == std::vector<size_t>{2, 3, 1, 4});
}

TEST_CASE("every chart stands alone, and says emulated only if it is") {
  Results results = SweptExperiment();
  const bool emulated = GENERATE(true, false);
  const bool idle = GENERATE(true, false);
  for (StepResult& step : results.steps) {
    if (!emulated) step.configuration.data = {};
    if (idle) step.measurement.total.ops = 0;
    step.measurement.series = {{FromSeconds(1), FromSeconds(1), step.measurement.total.ops}};
  }
  results.outline.parts[0].charts = {{.x = "threads", .log_y = true}, {.x = kOverTime}, {}};
  const std::vector<Plot> plots = PlotsOf(PartsOf(results)[0]);
  CHECK(plots.size() >= 3);
  for (const Plot& plot : plots) {
    const std::string svg = FormatSvg(plot);
    CAPTURE(svg);
    CHECK(IsWellFormed(svg));
    CHECK((svg.find(">Emulated devices") != std::string::npos) == emulated);
  }
  CHECK((FormatHtml(results).find("mulated") != std::string::npos) == emulated);
}

TEST_CASE("a user's text stays text") {
  const std::string typed = "=<script>\"a\",\x1b[2J\xff\n&";
  Results results = SweptExperiment();
  const std::vector<std::pair<std::string, FlagValue>> flags = {{"db", typed}};
  results.setup.flags = flags;
  results.failure = results.outline.parts[0].title = typed;
  results.outline.parts[0].commands = {typed};
  results.steps[0].configuration.name = typed;
  results.steps[1].swept.push_back({"trace", typed});
  const std::string html = FormatHtml(results);
  const std::string csv = FormatCsv(results);
  CHECK(html.find("<script") == std::string::npos);
  CHECK_CONTAINS(html, "=&lt;script&gt;&quot;a&quot;,");
  CHECK_CONTAINS(csv, ",\"'=<script>\"\"a\"\",");
  CHECK(std::ranges::count(csv, '\n') == 5);
  for (const std::string& report : {html, csv, FormatJson(results), FormatComparison(results)}) {
    CHECK(report.find_first_of("\x1b\xff") == std::string::npos);
  }
  for (const Plot& plot : PlotsOf(PartsOf(results)[0])) CHECK(IsWellFormed(FormatSvg(plot)));
}

TEST_CASE("the CSV has a line for each result, and a column for each flag and figure") {
  Results results = SweptExperiment();
  results.steps[3].figures = {{"orders", 2.5}};
  const std::string csv = FormatCsv(results);
  const std::vector<std::string_view> lines = Split(Trim(csv), '\n');
  REQUIRE(lines.size() == 5);
  CHECK(lines[0].ends_with(",swept_threads,figure_orders"));
  CHECK(lines[3].ends_with(",1,"));
  CHECK(lines[4].ends_with(",64,2.5"));
  CHECK(lines[4].starts_with("trial,Reads,readrandom,0,ssd,true,64,12500,1,12500,"));
  CHECK(Split(lines[4], ',').size() == Split(lines[0], ',').size());
}

TEST_CASE("reports are checked without being created, and one that fails spares the rest") {
  const ScratchDirectory scratch;
  ReportFiles files = {.html = scratch / "page.html", .charts_dir = scratch / "charts/"};
  CHECK_OK(CheckReportFiles(files));
  CHECK(std::filesystem::is_empty(scratch.path()));
  CHECK_FALSE(CheckReportFiles({.charts_dir = scratch / "absent/charts"}).ok());

  files.csv = scratch / "absent/table.csv";
  CHECK_FALSE(CheckReportFiles(files).ok());
  CHECK_CONTAINS(WriteReports(SweptExperiment(), files).message(), "table.csv");
  CHECK(IsWellFormed(ReadWholeFile(scratch / "charts/trial-throughput.svg")));
  const std::string page = ReadWholeFile(files.html);
  for (const char* reference : {"src=", "href=\"http", "url(", "@import"}) {
    CHECK(page.find(reference) == std::string::npos);
  }
  CHECK_FALSE(CheckReportFiles({.charts_dir = files.html}).ok());
}

}  // namespace
}  // namespace warmstone
