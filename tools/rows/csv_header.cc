#include "tools/rows/csv_header.h"

#include <algorithm>
#include <array>

#include "cli/csv.h"
#include "tools/rows/row_text.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::array kCsvSpellings = {CsvSpelling::kPlain, CsvSpelling::kHex,
                                      CsvSpelling::kEscaped};

std::string ColumnName(std::string_view column, CsvSpelling spelling) {
  constexpr std::array<std::string_view, 3> kEndings = {"", "_hex", "_escaped"};
  return std::string(column).append(kEndings[static_cast<size_t>(spelling)]);
}

std::optional<CsvSpelling> SpellingInName(std::string_view name, std::string_view column) {
  if (!name.starts_with(column)) return std::nullopt;
  for (const CsvSpelling spelling : kCsvSpellings) {
    if (name == ColumnName(column, spelling)) return spelling;
  }
  return std::nullopt;
}

}  // namespace

std::optional<CsvLayout> ParseCsvHeader(std::string_view line) {
  CsvSplitter splitter;
  for (const char separator : kCsvSeparators) {
    const CsvSplitter::Cells names = splitter.Split(line, separator).value_or({});
    const bool has_expiry = names.size() > 2 && ToLowerAscii(Trim(names[2])) == kExpiryField;
    if (names.size() < 2 ||
        !std::ranges::all_of(names.subspan(has_expiry ? 3 : 2), &std::string_view::empty)) {
      continue;
    }
    std::string key_name = ToLowerAscii(Trim(names[0]));
    std::string value_name = ToLowerAscii(Trim(names[1]));
    const bool value_first = value_name.starts_with("key");
    if (value_first) key_name.swap(value_name);
    const std::optional<CsvSpelling> key = SpellingInName(key_name, "key");
    const std::optional<CsvSpelling> value = SpellingInName(value_name, "value");
    if (key && value) return CsvLayout{separator, value_first, *key, *value, has_expiry};
  }
  return std::nullopt;
}

std::string DumpHeader(CsvSpelling key, std::optional<CsvSpelling> value, bool has_expiry) {
  std::string header = ColumnName("key", key);
  if (value) {
    const bool plain = key == CsvSpelling::kPlain && value == CsvSpelling::kPlain;
    AppendCsvCell(ColumnName("value", *value), header += ',', /*always_quoted=*/plain);
  }
  if (has_expiry) header.append(",").append(kExpiryField);
  return header + "\n";
}

bool BeginsDumpHeader(std::string_view text) {
  // Every row of a dump is asked, and few get past this.
  if (!std::string_view("key").starts_with(text) && !text.starts_with("key,") &&
      !text.starts_with("key_")) {
    return false;
  }
  for (const CsvSpelling key : kCsvSpellings) {
    for (const CsvSpelling value : kCsvSpellings) {
      for (const bool has_expiry : {false, true}) {
        if (DumpHeader(key, value, has_expiry).starts_with(text)) return true;
      }
    }
  }
  return false;
}

bool IsKeyColumnName(std::string_view text) { return SpellingInName(text, "key").has_value(); }

}  // namespace warmstone
