// The tables that end the output in a terminal.
#include <vector>

#include "bench/report/purchase.h"
#include "bench/report/query_table.h"
#include "bench/report/tables.h"
#include "bench/report/text_report.h"

namespace warmstone {
namespace {

constexpr size_t kRuleCharacters = 48;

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
  if (const ReportTable queries = QueryTable(MeasuredSteps(results, part)); !queries.rows.empty()) {
    text += "\nEach query:\n" + LayOutTable(queries);
  }
  if (const ReportTable published = PublishedTable(results, part); !published.rows.empty()) {
    text += "\nBeside the published figures:\n" + LayOutTable(published);
  }
  if (const std::vector<Verdict> verdicts = JudgeFindings(results, part); !verdicts.empty()) {
    const bool emulated = AnyEmulated(MeasuredSteps(results, part));
    text += emulated ? "\nFindings, on emulated devices:\n" : "\nFindings:\n";
    text += FindingLines(verdicts);
  }
  if (const std::optional<Purchase> purchase = ChoosePurchase(results, part)) {
    text += "\n" + LayOutTable(purchase->table) + "\n" + Paragraph("", purchase->answer);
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
