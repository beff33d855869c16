// Reading CSV: RFC 4180's quoting, with a comma, a semicolon or a tab between the two columns.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "tools/rows/row_input.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kCsvDelimiters = ",;\t";

// A line, or several if a quoted field goes on.
struct CsvRecord {
  uint64_t line = 0;
  std::string text;
};

struct CsvLayout {
  char delimiter = ',';
  bool value_first = false;
  std::optional<HexFields> named;
};

// Any of `delimiters` may end a field.
Result<CsvRecord> GatherRecord(TextFile& file, std::string_view delimiters) {
  const uint64_t first_line = file.line_number();
  bool in_quotes = false;
  bool quote_opens = true;  // At the start of a field, or as the second of two.
  size_t scanned = 0;
  do {
    for (const char byte : file.line().substr(scanned)) {
      if (byte == '"' && (in_quotes || quote_opens)) {
        in_quotes = !in_quotes;
      } else if (!in_quotes) {
        quote_opens = delimiters.find(byte) != std::string_view::npos;
      }
    }
    if (!in_quotes) return CsvRecord{first_line, std::string(file.line())};
    scanned = file.line().size();
  } while (file.Extend());
  WARMSTONE_RETURN_IF_ERROR(file.status());
  return file.Error(first_line, "a quote is never closed");
}

// Takes a field off the front of `text`, up to its delimiter. None if it is wrongly quoted.
std::optional<std::string> TakeField(std::string_view& text, char delimiter) {
  if (!text.starts_with('"')) {
    const std::string_view field = text.substr(0, text.find(delimiter));
    text.remove_prefix(field.size());
    return field.find('\n') == std::string_view::npos ? std::optional<std::string>(field)
                                                      : std::nullopt;
  }
  std::string field;
  while (true) {
    const size_t quote = text.find('"', 1);
    if (quote == std::string_view::npos) return std::nullopt;
    field += text.substr(1, quote - 1);
    text.remove_prefix(quote + 1);
    if (text.empty() || text.front() == delimiter) return field;
    if (text.front() != '"') return std::nullopt;
    field += '"';
  }
}

// Empty columns after the second, as spreadsheets leave them, do not count.
Result<TextRow> SplitInTwo(std::string_view text, char delimiter) {
  TextRow row;
  for (int column = 0;; ++column) {
    std::optional<std::string> field = TakeField(text, delimiter);
    if (!field) return InvalidArgument("a quoted field must end at its closing quote");
    if (column < 2) {
      (column == 0 ? row.key : row.value) = *std::move(field);
    } else if (!field->empty()) {
      return InvalidArgument("more than two columns; quote a field that holds " +
                             Quote({&delimiter, 1}));
    }
    if (text.empty()) {
      return column > 0 ? Result<TextRow>(std::move(row)) : InvalidArgument("only one column");
    }
    text.remove_prefix(1);
  }
}

std::optional<CsvLayout> LayoutInHeader(std::string_view line) {
  for (const char delimiter : kCsvDelimiters) {
    const Result<TextRow> names = SplitInTwo(line, delimiter);
    if (!names.ok()) continue;
    std::string key = ToLowerAscii(Trim(names->key));
    std::string value = ToLowerAscii(Trim(names->value));
    const bool value_first = value.starts_with("key");
    if (value_first) key.swap(value);
    if ((key == "key" || key == "key_hex") && (value == "value" || value == "value_hex")) {
      return CsvLayout{delimiter, value_first, HexFields{key != "key", value != "value"}};
    }
  }
  return std::nullopt;
}

bool IsEmptyRow(std::string_view text) {
  return text.find_first_not_of(",;\t ") == std::string_view::npos;
}

class CsvReader {
 public:
  explicit CsvReader(RowInput& input) : input_(input), file_(input.file()) {}

  Status Read() {
    WARMSTONE_RETURN_IF_ERROR(ReadStart());
    while (input_.NextLine()) {
      const Result<CsvRecord> record = GatherRecord(file_, {&layout_.delimiter, 1});
      WARMSTONE_RETURN_IF_ERROR(record.ok() ? Take(*record) : record.status());
    }
    return file_.status();
  }

 private:
  // Up to the header, or until it is clear that there is none.
  Status ReadStart() {
    const std::optional<bool> has_header = input_.reading().csv_header;
    std::vector<CsvRecord> start;
    do {
      Result<CsvRecord> record = GatherRecord(file_, kCsvDelimiters);
      WARMSTONE_RETURN_IF_ERROR(record.status());
      const std::optional<CsvLayout> layout = LayoutInHeader(record->text);
      if (layout && has_header != false) {
        for (const CsvRecord& title : start) input_.SkipHeading(title.line, title.text);
        layout_ = *layout;
        if (record->text.find(std::string{layout_.delimiter, ' '}) != std::string::npos) {
          input_.Warn(record->line, "a space after the delimiter is part of the field");
        }
        header_ = std::move(record->text);
        return {};
      }
      if (!IsEmptyRow(record->text)) start.push_back(*std::move(record));
    } while (start.size() <= TextFile::kMostHeadings && input_.NextLine());
    WARMSTONE_RETURN_IF_ERROR(file_.status());
    return start.empty() ? Status() : TakeUnnamed(start, has_header);
  }

  Status TakeUnnamed(std::span<const CsvRecord> start, std::optional<bool> has_header) {
    const auto is_title = [](const CsvRecord& record) {
      return record.text.find_first_of(kCsvDelimiters) == std::string::npos ||
             record.text.starts_with("sep=");
    };
    for (; start.size() > 1 && is_title(start.front()); start = start.subspan(1)) {
      input_.SkipHeading(start.front().line, start.front().text);
    }
    WARMSTONE_RETURN_IF_ERROR(ChooseDelimiter(start));
    if (!has_header) {
      input_.Warn(start.front().line,
                  "this is not the header 'key,value', so it is taken for a row; --header skips "
                  "it, and --noheader says that it is one");
    }
    for (const CsvRecord& record : start.subspan(has_header == true ? 1 : 0)) {
      WARMSTONE_RETURN_IF_ERROR(Take(record));
    }
    return {};
  }

  // The one that makes two columns of most records.
  Status ChooseDelimiter(std::span<const CsvRecord> records) {
    ptrdiff_t most = 0;
    bool tied = false;
    for (const char delimiter : kCsvDelimiters) {
      const ptrdiff_t count = std::ranges::count_if(records, [&](const CsvRecord& record) {
        return SplitInTwo(record.text, delimiter).ok();
      });
      if (count == 0 || count < most) continue;
      tied = count == most;
      most = count;
      layout_.delimiter = delimiter;
    }
    if (!tied) return {};
    return file_.Error(records.front().line,
                       "more than one of comma, semicolon and tab could part the columns; start "
                       "the file with a header such as 'key;value'");
  }

  Status Take(const CsvRecord& record) {
    if (IsEmptyRow(record.text)) return {};
    if (record.text == header_) {  // Files get concatenated.
      input_.SkipHeading(record.line, record.text);
      return {};
    }
    Result<TextRow> row = SplitInTwo(record.text, layout_.delimiter);
    if (!row.ok()) {
      return file_.Error(record.line, row.status().message() + ": " + QuoteStart(record.text));
    }
    if (layout_.value_first) row->key.swap(row->value);
    return input_.Take(record.line, row->key, row->value, layout_.named);
  }

  RowInput& input_;
  TextFile& file_;
  CsvLayout layout_;
  std::string header_;
};

}  // namespace

bool IsCsvHeader(std::string_view line) { return LayoutInHeader(line).has_value(); }

Status ReadCsvRows(RowInput& input) { return CsvReader(input).Read(); }

}  // namespace warmstone
