#include "tools/rows/row_writer.h"

#include <optional>

#include "cli/byte_source.h"
#include "cli/csv.h"
#include "tools/rows/csv_header.h"
#include "tools/rows/row_reader.h"
#include "tools/rows/time_text.h"
#include "util/errors.h"
#include "util/text.h"
#include "warmstone/table.h"

namespace warmstone {
namespace {

std::string Spell(std::string_view bytes, bool hex, const RowStyle& style) {
  if (hex) return ToHex(bytes);
  return style.for_terminal ? EscapeForTerminal(bytes) : std::string(bytes);
}

bool HasLineBreak(std::string_view text) {
  return text.find('\n') != std::string_view::npos || text.find('\r') != std::string_view::npos;
}

// Empty if the line reads back as it is. Any line may come first in a file, once that is split.
std::string_view LdbObstacle(std::string_view line, size_t key_bytes) {
  if (HasLineBreak(line)) return "a line break";
  if (line.find(kLdbArrow) != key_bytes) return "' ==> ' in its key";
  if (LooksEncoded(line) || IsJsonRow(line)) {
    return "a key that starts like another kind of file";
  }
  return {};
}

Status AppendLdbRow(const RowStyle& style, std::string_view key, std::string_view value,
                    std::string& out) {
  std::string line = Spell(key, style.hex.key, style);
  const size_t key_bytes = line.size();
  std::string_view obstacle;
  if (style.keys_only) {
    if (HasLineBreak(line)) obstacle = "a line break";
  } else {
    line.append(kLdbArrow).append(Spell(value, style.hex.value, style));
    if (!style.for_terminal) obstacle = LdbObstacle(line, key_bytes);
  }
  if (!obstacle.empty()) {
    return InvalidArgument("the row with the key " + QuoteStart(key) + " has " +
                           std::string(obstacle) + ", which ldb's format holds only with --hex; " +
                           "--format=csv and --format=jsonl hold any row");
  }
  out.append(line) += '\n';
  return {};
}

CsvSpelling CsvSpellingOf(bool hex, const RowStyle& style) {
  if (hex) return CsvSpelling::kHex;
  return style.escapes_formulas ? CsvSpelling::kEscaped : CsvSpelling::kPlain;
}

void AppendCsvField(std::string_view bytes, bool hex, const RowStyle& style, std::string& out) {
  std::string text = Spell(bytes, hex, style);
  if (style.escapes_formulas) text = EscapeFormula(text);
  // Quotes also tell a row from an empty line and from a second header.
  AppendCsvCell(text, out, /*always_quoted=*/text.empty() || IsKeyColumnName(text));
}

// Empty unless `bytes` are UTF-8 that is printable but for tabs and line breaks.
std::string ToJsonString(std::string_view bytes) {
  std::string text = "\"";
  bool ascii = true;
  size_t backslashes = 0;
  for (const char byte : bytes) {
    const size_t special = std::string_view("\"\\\t\n\r").find(byte);
    if (special != std::string_view::npos) {
      text += {'\\', "\"\\tnr"[special]};
      backslashes += byte == '\\' ? 2 : 1;
    } else {
      text += byte;
      ascii = ascii && byte >= ' ' && byte <= '~';
    }
  }
  text += '"';
  // Escaping only doubles the backslashes of printable text.
  return ascii || EscapeForTerminal(text).size() == text.size() + backslashes ? text : "";
}

void AppendJsonMember(std::string_view name, std::string_view bytes, bool hex, std::string& out) {
  const std::string text = hex ? "" : ToJsonString(bytes);
  out.append("\"").append(name);
  if (text.empty()) {
    out.append("_hex\":\"").append(ToHex(bytes)) += '"';
  } else {
    out.append("\":").append(text);
  }
}

}  // namespace

bool HasFormula(const RowStyle& style, std::string_view key, std::string_view value) {
  return (!style.hex.key && NeedsFormulaEscape(key)) ||
         (!style.hex.value && !style.keys_only && !style.has_counters && NeedsFormulaEscape(value));
}

std::string HeaderOf(const RowStyle& style) {
  if (style.format != RowFormat::kCsv) return "";
  const CsvSpelling value = CsvSpellingOf(style.hex.value, style);
  return DumpHeader(CsvSpellingOf(style.hex.key, style),
                    style.keys_only ? std::nullopt : std::optional(value), style.shows_expiry);
}

std::string TrailerOf(const RowStyle& style, uint64_t rows) {
  if (style.format != RowFormat::kLdb) return "";
  return std::string(kLdbTrailer) + std::to_string(rows) + "\n";
}

size_t ClosingBytesOf(const RowStyle& style) {
  if (style.format == RowFormat::kLdb) return 0;  // It has a trailer.
  return std::string_view(style.format == RowFormat::kCsv ? "\n" : "}\n").size();
}

Status AppendRow(const RowStyle& style, std::string_view key, std::string_view value,
                 ExpiryTime expires_at, std::string& out) {
  std::string number;
  if (style.has_counters && !style.hex.value && !style.keys_only) {
    const Result<int64_t> count = DecodeCounter(value);
    if (!count.ok())
      return {count.status().code(), QuoteStart(key) + ": " + count.status().message()};
    value = number = std::to_string(*count);
  }
  const std::string expiry = style.shows_expiry ? FormatExpiry(expires_at) : "";
  if (style.format == RowFormat::kLdb) {
    if (style.shows_expiry) out.append(kLdbExpiry).append(expiry) += '\n';
    return AppendLdbRow(style, key, value, out);
  }
  if (style.format == RowFormat::kCsv) {
    AppendCsvField(key, style.hex.key, style, out);
    if (!style.keys_only) AppendCsvField(value, style.hex.value, style, out += ',');
    if (style.shows_expiry) out.append(",").append(expiry);
  } else {
    AppendJsonMember("key", key, style.hex.key, out += '{');
    if (!style.keys_only) AppendJsonMember("value", value, style.hex.value, out += ',');
    if (style.shows_expiry) AppendJsonMember(kExpiryField, expiry, false, out += ',');
    out += '}';
  }
  out += '\n';
  return {};
}

}  // namespace warmstone
