// The tables that end the output in a terminal.
#include <algorithm>
#include <vector>

#include "bench/report/formatting.h"
#include "bench/report/tables.h"
#include "bench/report/text_report.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr size_t kLineCharacters = 100;
constexpr size_t kRuleCharacters = 48;

// The later lines hang under the end of `lead`.
std::string Paragraph(const std::string& lead, const std::string& words) {
  std::string text;
  for (const std::string& line :
       WrapText(EscapeForTerminal(words), kLineCharacters - lead.size())) {
    text.append(text.empty() ? lead : std::string(lead.size(), ' ')).append(line).append("\n");
  }
  return text;
}

std::string LayOutTable(const ReportTable& table) {
  std::vector<ReportTable::Row> rows = {{table.headings}};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<size_t> widths(table.headings.size());
  for (ReportTable::Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      row.cells[i] = EscapeForTerminal(row.cells[i]);
      widths[i] = std::max(widths[i], CountCharacters(row.cells[i]));
    }
  }
  // Blank lines help only where they set groups of rows apart.
  const size_t groups =
      std::count_if(rows.begin(), rows.end(), [](const auto& row) { return row.starts_group; }) + 1;
  const bool spaced = table.rows.size() >= 2 * groups;

  std::string text;
  for (const ReportTable::Row& row : rows) {
    if (row.starts_group && spaced) text += '\n';
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - CountCharacters(row.cells[i]), ' ');
      text += "  " + (i < table.text_columns ? row.cells[i] + padding : padding + row.cells[i]);
    }
    text += '\n';
  }
  for (const std::string& note : table.notes) text += Paragraph("  ", note);
  return text;
}

std::string FindingLines(const std::vector<Verdict>& verdicts) {
  constexpr size_t kLeadCharacters = 17;
  std::string text;
  for (const Verdict& verdict : verdicts) {
    std::string lead = "  " + verdict.Word();
    lead.resize(kLeadCharacters, ' ');
    text += Paragraph(lead, verdict.claim + " (" + verdict.evidence + "). " + verdict.explanation);
  }
  return text;
}

std::string PartText(const Results& results, size_t part) {
  const ReportTable table = ResultsTable(results, part);
  if (table.rows.empty()) return "";
  std::string title = OutlineOfPart(results, part).title;
  if (title.empty()) title = table.headings.back() == "gain" ? "Comparison" : "Results";
  std::string text = std::string(kRuleCharacters, '-') + "\n" + Paragraph("", title + ":");
  text += LayOutTable(table);
  if (const ReportTable published = PublishedTable(results, part); !published.rows.empty()) {
    text += "\nBeside the published figures:\n" + LayOutTable(published);
  }
  if (const std::vector<Verdict> verdicts = JudgeFindings(results, part); !verdicts.empty()) {
    const bool emulated = AnyEmulated(MeasuredSteps(results, part));
    text += emulated ? "\nFindings, on emulated devices:\n" : "\nFindings:\n";
    text += FindingLines(verdicts);
  }
  return text;
}

}  // namespace

std::string FormatComparison(const Results& results) {
  const Outline& outline = results.outline;
  std::string text;
  for (size_t part = 0; part < CountParts(results); ++part) text += PartText(results, part);
  if (text.empty()) return text;
  if (!outline.title.empty()) {
    text.insert(0, std::string(kRuleCharacters, '=') + "\n" + Paragraph("", outline.title) +
                       Paragraph("Study: ", outline.study));
  }
  if (!outline.notes.empty()) text += std::string(kRuleCharacters, '-') + "\nNotes:\n";
  for (const std::string& note : outline.notes) text += Paragraph("  - ", note);
  if (outline.quick) text += Paragraph("WARNING: ", kQuickWarning);
  return text;
}

}  // namespace warmstone
