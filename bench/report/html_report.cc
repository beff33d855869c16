#include "bench/report/html_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <ctime>
#include <string_view>
#include <vector>

#include "bench/report/formatting.h"
#include "bench/report/plot.h"
#include "bench/report/svg_chart.h"
#include "bench/report/tables.h"
#include "cli/console.h"
#include "util/units.h"

namespace warmstone {
namespace {

// A longer table starts folded, since its charts say the same.
constexpr size_t kMostOpenRows = 16;

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body{margin:0 auto;padding:28px 16px 64px;max-width:1080px;background:#fff;color:#1f2328;
 font:15px/1.55 system-ui,Helvetica,Arial,sans-serif;overflow-wrap:break-word;
 -webkit-text-size-adjust:100%}
h1{font-size:clamp(22px,4vw,30px);line-height:1.2;margin:4px 0 8px}
h2{font-size:21px;line-height:1.3;margin:44px 0 14px;padding-bottom:6px;
 border-bottom:1px solid #d0d7de}
h3,summary{font-size:15px;font-weight:600;margin:24px 0 8px}
summary{cursor:pointer}
p{max-width:78ch;margin:8px 0}
.muted,.note{color:#57606a}
.note{font-size:13px;margin:4px 0;max-width:none}
.notice{max-width:none;padding:9px 14px;border-left:4px solid #d4a72c;background:#fff8e1}
.notice.failure{border-color:#cf222e;background:#ffebe9}
.tag{padding:1px 8px;border-radius:10px;font-size:12px;font-weight:600;white-space:nowrap;
 background:#fff1c2;color:#7d4e00}
.findings{list-style:none;padding:0;margin:0}
.findings li{display:flex;gap:2px 12px;align-items:baseline;padding:7px 0;
 border-top:1px solid #eaeef2}
.findings li:first-child{border:0}
.findings .tag{flex:none;width:100px;text-align:center;background:#eaeef2;color:#57606a}
.findings .yes{background:#d8ecfa;color:#054f7d}
.findings .no{background:#ffe2d1;color:#8f3a00}
.charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(400px,100%),1fr));gap:16px;
 align-items:start;margin-top:16px}
figure{margin:0;max-width:560px;border:1px solid #d0d7de;border-radius:8px;overflow:hidden;
 break-inside:avoid}
.charts h3{margin-top:8px}
.charts>div{min-width:0}
nav{margin:16px 0}
nav ol{margin:6px 0}
a{color:#0969da;text-decoration:none}
svg{display:block;width:100%;height:auto}
.scroll{overflow-x:auto;margin-bottom:8px}
table{border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums}
th,td{padding:4px 7px;text-align:right;white-space:nowrap}
th{color:#57606a;font-weight:600;border-bottom:1px solid #8c959f;vertical-align:bottom;
 white-space:normal}
.text{text-align:left}
.results,.prose{width:100%}
.prose td{vertical-align:top;line-height:1.35;border-bottom:1px solid #eaeef2}
.prose .text{white-space:normal}
tr.group td{border-top:1px solid #d0d7de}
tbody tr:hover{background:#f6f8fa}
.swatch{display:inline-block;width:9px;height:9px;border-radius:2px;margin-right:6px}
pre{padding:10px 12px;border-radius:6px;background:#f6f8fa;font-size:12.5px;white-space:pre-wrap}
dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:4px 18px;margin:0;font-size:14px}
dt{color:#57606a}
dd{margin:0;overflow-wrap:anywhere}
@media (max-width:560px){.findings li{flex-direction:column}table{font-size:12px}
 th,td{padding:4px 5px}.text{white-space:normal}.swatch{display:none}.prose td:first-child{width:45%}}
</style>
)";

std::string Element(std::string_view tag, std::string_view text, std::string_view style = "") {
  const std::string attribute = style.empty() ? "" : fmt::format(" class=\"{}\"", style);
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attribute, EscapeMarkup(text));
}

std::string Labelled(std::string_view tag, std::string_view text, bool emulated) {
  return fmt::format("<{0}>{1}{2}</{0}>\n", tag, EscapeMarkup(text),
                     emulated ? " <span class=\"tag\">emulated</span>" : "");
}

std::string Swatch(const Results& results, std::string_view config) {
  return fmt::format(R"(<span class="swatch" style="background:{}"></span>)",
                     ColourOfSide(SideIndex(results, config)));
}

std::string TableHtml(const Results& results, const ReportTable& table, std::string_view style) {
  const auto alignment = [&table](size_t column) {
    return column < table.text_columns ? " class=\"text\"" : "";
  };
  std::string html = fmt::format("<div class=\"scroll\"><table class=\"{}\">\n<thead><tr>", style);
  for (size_t i = 0; i < table.headings.size(); ++i) {
    html += fmt::format("<th{}>{}</th>", alignment(i), EscapeMarkup(table.headings[i]));
  }
  html += "</tr></thead>\n<tbody>\n";
  for (const ReportTable::Row& row : table.rows) {
    html += row.starts_group ? "<tr class=\"group\">" : "<tr>";
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const bool names_side = !row.config.empty() && i + 1 == table.text_columns;
      html +=
          fmt::format("<td{}>{}{}</td>", alignment(i),
                      names_side ? Swatch(results, row.config) : "", EscapeMarkup(row.cells[i]));
    }
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  for (const std::string& note : table.notes) html += Element("p", note, "note");
  return html;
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

  if (const std::vector<Verdict> verdicts = JudgeFindings(results, part); !verdicts.empty()) {
    html += Labelled("h3", "Findings", emulated) + FindingsHtml(verdicts);
  }
  html += "<div class=\"charts\">\n";
  for (const Plot& plot : PlotsOfPart(results, part)) {
    html += "<figure>" + FormatSvg(plot) + "</figure>\n";
  }
  if (const ReportTable published = PublishedTable(results, part); !published.rows.empty()) {
    html += "<div>" + Labelled("h3", "Beside the published figures", emulated);
    html += TableHtml(results, published, "prose") + "</div>\n";
  }
  html += "</div>\n";
  html += table.rows.size() <= kMostOpenRows ? "<details open>" : "<details>";
  html += Labelled("summary", fmt::format("Measurements ({})", table.rows.size()), emulated);
  html += TableHtml(results, table, "results") + "</details>\n";
  if (outline.commands.empty()) return html;
  html += "<details><summary>Commands</summary>\n";
  for (const std::string& command : outline.commands) html += Element("pre", command);
  return html + "</details>\n";
}

std::string UtcTime(std::time_t time) {
  std::tm fields = {};
  gmtime_r(&time, &fields);
  std::array<char, 32> text = {};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M UTC", &fields);
  return text.data();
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
  item("Date", UtcTime(setup.unix_time));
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
  std::string html = std::string(kPageHead) + Element("title", title + " · Warmstone");
  html += "</head>\n<body>\n";
  const std::string flag = outline.experiment.empty() ? "" : " --experiment=" + outline.experiment;
  html += Element("p", "warmstone_bench" + flag, "muted") + Element("h1", title);
  if (!outline.study.empty()) html += Element("p", "Study: " + outline.study, "muted");
  html += NoticesHtml(results) + ContentsHtml(results);
  for (size_t part = 0; part < CountParts(results); ++part) html += PartHtml(results, part);
  if (!outline.notes.empty()) html += "<h2>Notes</h2>\n";
  for (const std::string& note : outline.notes) html += Element("p", note);
  return html + SetupHtml(results) + "</body>\n</html>\n";
}

}  // namespace warmstone
