#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tools/rows/row_text.h"

namespace warmstone {

struct RowReading {
  std::optional<RowFormat> format;  // None means that the first lines tell.
  // None means plain text, but that a first row which looks hexadecimal is an error.
  std::optional<HexFields> hex;
  // Whether a CSV file that does not name the columns "key" and "value" starts with a header.
  std::optional<bool> csv_header;
  // Hears of each line that is passed over though it is not empty, and of each guess.
  std::function<void(std::string_view message)> warn;
};

using RowHandler = std::function<Status(const TextRow& row)>;

// Hands over each row of a file, a pipe or ("-") the standard input, until the first failure. A
// fault in the text is named with its file and line. It holds a few rows in memory.
Status ReadRows(const std::string& path, const RowReading& reading, const RowHandler& handle);

// Whether ReadRows() would take a file that starts with this line for JSON Lines.
bool IsJsonRow(std::string_view line);

}  // namespace warmstone
