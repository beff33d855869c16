#include "cli/csv.h"

#include <algorithm>
#include <cstdint>

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {

Status CompleteCsvRecord(TextFile& file, std::string_view separators) {
  if (file.line().find('"') == std::string_view::npos) return {};
  const uint64_t first_line = file.line_number();
  bool in_quotes = false;
  bool quote_opens = true;  // At the start of a cell, or as the second of two.
  size_t scanned = 0;
  do {
    for (const char byte : file.line().substr(scanned)) {
      if (byte == '"' && (in_quotes || quote_opens)) {
        in_quotes = !in_quotes;
      } else if (!in_quotes) {
        quote_opens = separators.find(byte) != std::string_view::npos;
      }
    }
    if (!in_quotes) return {};
    scanned = file.line().size();
  } while (file.Extend());
  WARMSTONE_RETURN_IF_ERROR(file.status());
  return file.Error(first_line, "a quote is never closed, or the file was cut short");
}

Result<CsvSplitter::Cells> CsvSplitter::Split(std::string_view record, char separator) {
  cells_.clear();
  unquoted_.clear();
  if (unquoted_.capacity() < record.size()) unquoted_.reserve(record.size());
  // Only a quote that opened under another separator can have put one outside quotes.
  const bool has_line_break = record.find('\n') != record.npos || record.find('\r') != record.npos;
  for (std::string_view rest = record;; rest.remove_prefix(1)) {
    bool sound = true;
    if (rest.starts_with('"')) {
      sound = TakeQuotedCell(rest) && (rest.empty() || rest.front() == separator);
    } else {
      const std::string_view cell = cells_.emplace_back(rest.substr(0, rest.find(separator)));
      rest.remove_prefix(cell.size());
      sound = !has_line_break || cell.find_first_of("\r\n") == cell.npos;
    }
    if (!sound) return InvalidArgument("a quoted field must end at its closing quote");
    if (rest.empty()) return Cells(cells_);
  }
}

bool CsvSplitter::TakeQuotedCell(std::string_view& rest) {
  const size_t start = unquoted_.size();
  while (true) {
    const size_t closing = rest.find('"', 1);
    if (closing == std::string_view::npos) return false;
    unquoted_ += rest.substr(1, closing - 1);
    rest.remove_prefix(closing + 1);
    if (!rest.starts_with('"')) break;
    unquoted_ += '"';
  }
  cells_.push_back(std::string_view(unquoted_).substr(start));
  return true;
}

void AppendCsvCell(std::string_view text, std::string& out, bool always_quoted) {
  const auto is_special = [](char byte) {
    return byte == ',' || byte == ';' || byte == '\t' || byte == '"' || byte == '\n' ||
           byte == '\r';
  };
  if (!always_quoted && Trim(text).size() == text.size() &&
      std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char byte : text) out.append(byte == '"' ? 2 : 1, byte);
  out += '"';
}

bool NeedsFormulaEscape(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  // Some spreadsheets drop blanks and control characters first.
  const auto first = std::ranges::find_if(text, [](unsigned char byte) { return byte > ' '; });
  return first != text.end() && std::string_view("=+-@").find(*first) != std::string_view::npos;
}

std::string EscapeFormula(std::string_view text) {
  return std::string(NeedsFormulaEscape(text) ? "'" : "").append(text);
}

std::string_view UnescapeFormula(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && NeedsFormulaEscape(cell) ? 1 : 0);
}

}  // namespace warmstone
