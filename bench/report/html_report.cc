#include "bench/report/html_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>
#include <vector>

#include "bench/report/charts/plot.h"
#include "bench/report/charts/svg_chart.h"
#include "bench/report/purchase.h"
#include "bench/report/query_table.h"
#include "bench/report/tables.h"
#include "cli/console.h"
#include "cli/report/formatting.h"
#include "cli/report/html_page.h"
#include "util/units.h"

namespace warmstone {
namespace {

// A longer table starts folded, since its charts say the same.
constexpr size_t kMostOpenRows = 16;

std::string Labelled(std::string_view tag, std::string_view text, bool emulated) {
  return fmt::format("<{0}>{1}{2}</{0}>\n", tag, EscapeMarkup(text),
                     emulated ? " <span class=\"tag\">emulated</span>" : "");
}

std::string Swatch(const Results& results, std::string_view config) {
  return fmt::format(R"(<span class="swatch" style="background:{}"></span>)",
                     ColourOfSide(SideIndex(results, config)));
}

std::string SidesTableHtml(const Results& results, const ReportTable& table,
                           std::string_view style) {
  return TableHtml(table, style, [&](size_t row, size_t column) {
    const std::string& config = table.rows[row].config;
    return !config.empty() && column + 1 == table.text_columns ? Swatch(results, config) : "";
  });
}

std::string FindingsHtml(const std::vector<Verdict>& verdicts) {
  std::string html = "<ul class=\"findings\">\n";
  for (const Verdict& verdict : verdicts) {
    std::string style = "tag";
    if (verdict.value) style += verdict.holds ? " yes" : " no";
    html += fmt::format("<li>{}<span>{} <span class=\"muted\">({}).</span> {}</span></li>\n",
                        Element("span", verdict.Word(), style), EscapeMarkup(verdict.claim),
                        EscapeMarkup(verdict.evidence), EscapeMarkup(verdict.explanation));
  }
  return html + "</ul>\n";
}

std::string PartHtml(const Results& results, size_t part) {
  const PartOutline& outline = OutlineOfPart(results, part);
  const bool emulated = AnyEmulated(MeasuredSteps(results, part));
  std::string html = fmt::format("<h2 id=\"part{}\">{}</h2>\n", part + 1,
                                 EscapeMarkup(outline.title.empty() ? "Results" : outline.title));
  const ReportTable table = ResultsTable(results, part);
  if (table.rows.empty()) return html + Element("p", "Nothing was measured to its end.", "muted");

  if (const std::optional<Purchase> purchase = ChoosePurchase(results, part)) {
    html += Element("p", purchase->answer, purchase->choice ? "notice answer" : "notice failure");
    html += Labelled("h3", "The set-ups, cheapest first", emulated);
    html += SidesTableHtml(results, purchase->table, "results");
  }
  if (const std::vector<Verdict> verdicts = JudgeFindings(results, part); !verdicts.empty()) {
    html += Labelled("h3", "Findings", emulated) + FindingsHtml(verdicts);
  }
  html += "<div class=\"charts\">\n";
  for (const Plot& plot : PlotsOfPart(results, part)) {
    html += "<figure>" + FormatSvg(plot) + "</figure>\n";
  }
  if (const ReportTable published = PublishedTable(results, part); !published.rows.empty()) {
    html += "<div>" + Labelled("h3", "Beside the published figures", emulated);
    html += SidesTableHtml(results, published, "prose") + "</div>\n";
  }
  html += "</div>\n";
  html += table.rows.size() <= kMostOpenRows ? "<details open>" : "<details>";
  html += Labelled("summary", fmt::format("Measurements ({})", table.rows.size()), emulated);
  html += SidesTableHtml(results, table, "results") + "</details>\n";
  if (const ReportTable queries = QueryTable(MeasuredSteps(results, part)); !queries.rows.empty()) {
    html += queries.rows.size() <= kMostOpenRows ? "<details open>" : "<details>";
    html += Labelled("summary", "Each query", emulated);
    html += SidesTableHtml(results, queries, "results") + "</details>\n";
  }
  if (outline.commands.empty()) return html;
  html += "<details><summary>Commands</summary>\n";
  for (const std::string& command : outline.commands) html += Element("pre", command);
  return html + "</details>\n";
}

std::string SetupHtml(const Results& results) {
  const Setup& setup = results.setup;
  const Machine& machine = setup.machine;
  std::string html = "<h2>Set-up</h2>\n<dl>\n";
  const auto item = [&html](std::string_view term, const std::string& text) {
    html += Element("dt", term) + Element("dd", text);
  };
  std::vector<std::string> sides;
  for (const StepResult& step : results.steps) {
    const Configuration& side = step.configuration;
    AddIfAbsent(sides, fmt::format("<dt>{}{}</dt>{}", Swatch(results, side.name),
                                   EscapeMarkup(side.name), Element("dd", side.Description())));
  }
  for (const std::string& side : sides) html += side;
  item("Machine", fmt::format("{} × {}, {} of memory, {}", machine.processors, machine.cpu,
                              FormatSize(machine.memory_bytes), machine.system));
  item("Software", fmt::format("Warmstone {}{}, RocksDB {}", WarmstoneVersion(),
                               setup.assertions ? " with assertions" : "", RocksDbVersion()));
  item("Reads", setup.direct_reads ? "direct, past the page cache" : "through the page cache");
  item("Date", FormatUtcTime(setup.unix_time));
  html += "</dl>\n<details><summary>Every flag of the first run</summary>\n<dl>\n";
  for (const auto& [name, value] : setup.flags) {
    item("--" + name, std::visit([](const auto& held) { return fmt::format("{}", held); }, value));
  }
  return html + "</dl></details>\n";
}

std::string NoticesHtml(const Results& results) {
  std::string html;
  if (!results.failure.empty()) {
    html += Element("p", "The run ended early: " + results.failure, "notice failure");
  }
  const auto is_emulated = [](const StepResult& step) { return step.configuration.emulated(); };
  if (std::any_of(results.steps.begin(), results.steps.end(), is_emulated)) {
    html +=
        "<p class=\"notice\"><b>Emulated devices.</b> The I/O was real, and was delayed to match "
        "the devices named in the set-up. Every table and chart that rests on one says so.</p>\n";
  }
  if (results.outline.quick) html += Element("p", kQuickWarning, "notice");
  return html;
}

// The parts, and how their findings came out.
std::string ContentsHtml(const Results& results) {
  if (CountParts(results) < 2) return "";
  std::string html = "<nav><ol>\n";
  for (size_t part = 0; part < CountParts(results); ++part) {
    html += fmt::format("<li><a href=\"#part{}\">{}</a>", part + 1,
                        EscapeMarkup(OutlineOfPart(results, part).title));
    if (const std::vector<Verdict> verdicts = JudgeFindings(results, part); !verdicts.empty()) {
      html += fmt::format(" <span class=\"muted\">· findings that hold: {} of {}</span>",
                          std::ranges::count(verdicts, true, &Verdict::holds), verdicts.size());
    }
    html += "</li>\n";
  }
  return html + "</ol></nav>\n";
}

std::string PageTitle(const Results& results) {
  if (!results.outline.title.empty()) return results.outline.title;
  std::vector<std::string> names;
  std::vector<std::string> sides;
  for (const StepResult* step : MeasuredSteps(results, 0)) {
    AddIfAbsent(names, step->name);
    AddIfAbsent(sides, step->configuration.name);
  }
  if (names.empty()) return "Benchmark";
  return fmt::format("{} on {}", fmt::join(names, ", "), fmt::join(sides, ", "));
}

}  // namespace

std::string FormatHtml(const Results& results) {
  const Outline& outline = results.outline;
  const std::string title = PageTitle(results);
  const std::string flag = outline.experiment.empty() ? "" : " --experiment=" + outline.experiment;
  std::string html = Element("p", "warmstone_bench" + flag, "muted") + Element("h1", title);
  if (!outline.study.empty()) html += Element("p", "Study: " + outline.study, "muted");
  html += NoticesHtml(results) + ContentsHtml(results);
  for (size_t part = 0; part < CountParts(results); ++part) html += PartHtml(results, part);
  if (!outline.notes.empty()) html += "<h2>Notes</h2>\n";
  for (const std::string& note : outline.notes) html += Element("p", note);
  return HtmlPage(title, html + SetupHtml(results));
}

}  // namespace warmstone
