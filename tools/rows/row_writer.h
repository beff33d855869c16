#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tools/rows/row_text.h"

namespace warmstone {

struct RowStyle {
  RowFormat format = RowFormat::kLdb;
  HexFields hex;
  bool keys_only = false;
  // Escapes what is not printable, for people. Such text does not load as the same bytes.
  bool for_terminal = false;
  // In CSV: keeps formulas as text for a spreadsheet, and says so in the header.
  bool escapes_formulas = false;
  bool has_counters = false;  // Values are shown as numbers, unless they are hexadecimal.
  bool shows_expiry = false;
};

// Whether a CSV file with this row needs `escapes_formulas`.
bool HasFormula(const RowStyle& style, std::string_view key, std::string_view value);

// What comes before the rows, and after `rows` of them.
std::string HeaderOf(const RowStyle& style);
std::string TrailerOf(const RowStyle& style, uint64_t rows);
// Output that lacks this many bytes at the end of a row is known to be unfinished. A writer holds
// them back until more follows, so that one which fails or is killed leaves no whole-looking file.
size_t ClosingBytesOf(const RowStyle& style);

// Appends a line. Fails, naming the flag to use, if reading it would give other bytes.
Status AppendRow(const RowStyle& style, std::string_view key, std::string_view value,
                 ExpiryTime expires_at, std::string& out);

}  // namespace warmstone
