#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench/report/charts/chart.h"
#include "bench/report/purchase.h"
#include "bench/report/reports.h"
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

std::string FindingsHtml(const PartResults& part) {
  std::string html = "<ul class=\"findings\">\n";
  for (const Verdict& verdict : JudgeFindings(part)) {
    std::string style = "tag";
    if (verdict.value) style += verdict.holds ? " yes" : " no";
    html += fmt::format("<li>{}<span>{} <span class=\"muted\">({}).</span> {}</span></li>\n",
                        Element("span", verdict.Word(), style), EscapeMarkup(verdict.claim),
                        EscapeMarkup(verdict.evidence), EscapeMarkup(verdict.explanation));
  }
  return html + "</ul>\n";
}

std::string FoldedTable(const PartResults& part, std::string_view title, const ReportTable& table) {
  if (table.rows.empty()) return "";
  return (table.rows.size() <= kMostOpenRows ? "<details open>" : "<details>") +
         Labelled("summary", title, part.emulated) + SidesTableHtml(part.all, table, "results") +
         "</details>\n";
}

std::string PartHtml(const PartResults& part) {
  const PartOutline& outline = part.outline;
  std::string html = fmt::format("<h2 id=\"part{}\">{}</h2>\n", part.index + 1,
                                 EscapeMarkup(outline.title.empty() ? "Results" : outline.title));
  if (part.steps.empty()) return html + Element("p", "Nothing was measured to its end.", "muted");

  if (const std::optional<Purchase> purchase = ChoosePurchase(part)) {
    html += Element("p", purchase->answer, purchase->choice ? "notice answer" : "notice failure");
    html += Labelled("h3", "The set-ups, cheapest first", part.emulated);
    html += SidesTableHtml(part.all, purchase->table, "results");
  }
  if (!outline.findings.empty())
    html += Labelled("h3", "Findings", part.emulated) + FindingsHtml(part);
  html += "<div class=\"charts\">\n";
  for (const Plot& plot : PlotsOf(part)) html += "<figure>" + FormatSvg(plot) + "</figure>\n";
  if (const ReportTable published = PublishedTable(part); !published.rows.empty()) {
    html += "<div>" + Labelled("h3", "Beside the published figures", part.emulated);
    html += TableHtml(published, "prose") + "</div>\n";
  }
  html += "</div>\n";
  html +=
      FoldedTable(part, fmt::format("Measurements ({})", part.steps.size()), ResultsTable(part));
  html += FoldedTable(part, "Each query", QueryTable(part.steps));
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
  if (std::ranges::any_of(results.steps, &StepResult::emulated)) {
    html +=
        "<p class=\"notice\"><b>Emulated devices.</b> The I/O was real, and was delayed to match "
        "the devices named in the set-up. Every table and chart that rests on one says so.</p>\n";
  }
  if (results.outline.quick) html += Element("p", kQuickWarning, "notice");
  return html;
}

// The parts, and how their findings came out.
std::string ContentsHtml(const std::vector<PartResults>& parts) {
  if (parts.size() < 2) return "";
  std::string html = "<nav><ol>\n";
  for (const PartResults& part : parts) {
    html += fmt::format("<li><a href=\"#part{}\">{}</a>", part.index + 1,
                        EscapeMarkup(part.outline.title));
    if (const std::vector<Verdict> verdicts = JudgeFindings(part); !verdicts.empty()) {
      html += fmt::format(" <span class=\"muted\">· findings that hold: {} of {}</span>",
                          std::ranges::count(verdicts, true, &Verdict::holds), verdicts.size());
    }
    html += "</li>\n";
  }
  return html + "</ol></nav>\n";
}

// For a run that is no experiment.
std::string TitleFrom(const StepList& steps) {
  if (steps.empty()) return "Benchmark";
  return fmt::format("{} on {}", fmt::join(Distinct(steps, &StepResult::name), ", "),
                     fmt::join(Distinct(steps, &StepResult::side), ", "));
}

}  // namespace

std::string FormatHtml(const Results& results) {
  const Outline& outline = results.outline;
  const std::vector<PartResults> parts = PartsOf(results);
  const std::string title = outline.title.empty() ? TitleFrom(parts[0].steps) : outline.title;
  const std::string flag = outline.experiment.empty() ? "" : " --experiment=" + outline.experiment;
  std::string html = Element("p", "warmstone_bench" + flag, "muted") + Element("h1", title);
  if (!outline.study.empty()) html += Element("p", "Study: " + outline.study, "muted");
  html += NoticesHtml(results) + ContentsHtml(parts);
  for (const PartResults& part : parts) html += PartHtml(part);
  if (!outline.notes.empty()) html += "<h2>Notes</h2>\n";
  for (const std::string& note : outline.notes) html += Element("p", note);
  return HtmlPage(title, html + SetupHtml(results));
}

}  // namespace warmstone
