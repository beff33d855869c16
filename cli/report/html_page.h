// The parts of a self-contained HTML page. Text is given as it is, and escaped here.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "cli/report/report_table.h"

namespace warmstone {

// The whole document, with the style sheet. It runs no script and fetches nothing.
std::string HtmlPage(const std::string& title, const std::string& body_html);

// `style` names classes of the style sheet.
std::string Element(std::string_view tag, std::string_view text, std::string_view style = "");

// Returns markup to put before the text of a cell.
using CellMarkup = std::function<std::string(size_t row, size_t column)>;
std::string TableHtml(const ReportTable& table, std::string_view style,
                      const CellMarkup& before_cell = {});

}  // namespace warmstone
