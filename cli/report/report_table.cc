#include "cli/report/report_table.h"

#include <algorithm>

#include "cli/report/formatting.h"
#include "util/text.h"

namespace warmstone {

std::string Paragraph(const std::string& lead, const std::string& words) {
  constexpr size_t kLineCharacters = 100;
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
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  for (const std::string& note : table.notes) text += Paragraph("  ", note);
  return text;
}

}  // namespace warmstone
