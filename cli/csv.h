// The one reader and writer of CSV, with RFC 4180's quoting: for loads, traces, .tbl files, dumps
// and reports. What a header, a comment or an empty row means is left to the caller.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/text_file.h"
#include "warmstone/status.h"

namespace warmstone {

inline constexpr std::string_view kCsvSeparators = ",;\t";

// Extends the file's line to a whole record, whose quoted cells may hold line breaks. Any of
// `separators` may end a cell. An error names the file and the record's first line.
Status CompleteCsvRecord(TextFile& file, std::string_view separators);

// Splits records into cells, in memory that it uses again. One thread at a time.
class CsvSplitter {
 public:
  using Cells = std::span<const std::string_view>;

  // At least one cell, each without its quotes and otherwise byte for byte. They last as long as
  // `record` does, and until the next call. kInvalidArgument if a cell is wrongly quoted.
  Result<Cells> Split(std::string_view record, char separator);

 private:
  bool TakeQuotedCell(std::string_view& rest);

  std::vector<std::string_view> cells_;
  std::string unquoted_;  // Never grows past its capacity within a record.
};

// In quotes if it needs them under any of kCsvSeparators, or if `always_quoted`.
void AppendCsvCell(std::string_view text, std::string& out, bool always_quoted = false);

// Whether a spreadsheet would run this cell as a formula, or would but for apostrophes before it.
bool NeedsFormulaEscape(std::string_view text);
// Puts an apostrophe before such text, and leaves any other as it is.
std::string EscapeFormula(std::string_view text);
// The exact inverse.
std::string_view UnescapeFormula(std::string_view cell);

}  // namespace warmstone
