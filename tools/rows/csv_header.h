// The header of a CSV file of rows, whose names say how each column is spelled.
//
// People and programs leave out the last line end, and a dump never does. So that a cut dump can
// be told from such a file, no dump starts with a bare key,value: it quotes the second name, which
// is the same header to every reader of CSV.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warmstone {

enum class CsvSpelling {
  kPlain,    // "key": the bytes themselves.
  kHex,      // "key_hex"
  kEscaped,  // "key_escaped": through EscapeFormula().
};

struct CsvLayout {
  char separator = ',';
  bool value_first = false;
  CsvSpelling key = CsvSpelling::kPlain;
  CsvSpelling value = CsvSpelling::kPlain;
  bool has_expiry = false;  // In a third column.
};

// None unless the line names a key and a value, in any case, order and quoting.
std::optional<CsvLayout> ParseCsvHeader(std::string_view line);

// With its line end. Without `value`, it is for keys alone.
std::string DumpHeader(CsvSpelling key, std::optional<CsvSpelling> value, bool has_expiry);
// Whether the header of some dump starts with `text`, or is `text` if that has a line end.
bool BeginsDumpHeader(std::string_view text);
// Whether a dump's header may have this first cell.
bool IsKeyColumnName(std::string_view text);

}  // namespace warmstone
