// Reading rows from CSV: a key, a value and maybe a time, with a comma, a semicolon or a tab
// between them.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "cli/csv.h"
#include "tools/rows/csv_header.h"
#include "tools/rows/row_input.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// A line, or several if a quoted field goes on.
struct CsvRecord {
  uint64_t line = 0;
  std::string text;
  bool has_line_end = true;
};

struct RowCells {
  std::string_view first;
  std::string_view second;
  std::string_view expiry;
};

class CsvRowReader {
 public:
  explicit CsvRowReader(RowInput& input) : input_(input), file_(input.file()) {}

  Status Read() {
    WARMSTONE_RETURN_IF_ERROR(ReadStart());
    while (file_.Next()) {
      const Result<CsvRecord> record = CurrentRecord({&layout_.separator, 1});
      WARMSTONE_RETURN_IF_ERROR(record.ok() ? Take(*record) : record.status());
    }
    if (empty_rows_ > 0) {
      input_.Warn(first_empty_line_, "skipped " + Counted(empty_rows_, "row") +
                                         " of bare separators, from here on; an empty key with an "
                                         "empty value is written with quotes: \"\"");
    }
    return file_.status();
  }

 private:
  Result<CsvRecord> CurrentRecord(std::string_view separators) {
    const uint64_t line = file_.line_number();
    WARMSTONE_RETURN_IF_ERROR(CompleteCsvRecord(file_, separators));
    return CsvRecord{line, std::string(file_.line()), file_.has_line_end()};
  }

  // Empty columns after the last, as spreadsheets leave them, do not count.
  Result<RowCells> SplitRow(std::string_view text, char separator) {
    const Result<CsvSplitter::Cells> cells = splitter_.Split(text, separator);
    if (!cells.ok()) return cells.status();
    if (cells->size() < 2) return InvalidArgument("only one column");
    const bool has_expiry = layout_.has_expiry && cells->size() > 2;
    if (!std::ranges::all_of(cells->subspan(has_expiry ? 3 : 2), &std::string_view::empty)) {
      return InvalidArgument(std::string("more than ") + (has_expiry ? "three" : "two") +
                             " columns; remove the others, or quote a field that holds " +
                             Quote({&separator, 1}) +
                             "; times of expiry need the header key,value,expires_at");
    }
    return RowCells{(*cells)[0], (*cells)[1], has_expiry ? (*cells)[2] : ""};
  }

  // Up to the header, or until it is clear that there is none.
  Status ReadStart() {
    constexpr size_t kMostRecordsHeld = 100;
    const bool may_have_header = input_.reading().csv_header != false;
    std::vector<CsvRecord> start;
    int filled = 0;
    do {
      WARMSTONE_ASSIGN_OR_RETURN(CsvRecord record, CurrentRecord(kCsvSeparators));
      if (may_have_header && !record.has_line_end && BeginsDumpHeader(record.text)) {
        return input_.CutShort(record.line);
      }
      if (may_have_header && TakeHeader(record)) return SkipTitlesAbove(record, start);
      if (!IsPadding(record)) ++filled;
      start.push_back(std::move(record));
    } while (filled <= TextFile::kMostHeadings && start.size() < kMostRecordsHeld && file_.Next());
    WARMSTONE_RETURN_IF_ERROR(file_.status());
    return TakeUnnamed(start);
  }

  static bool IsPadding(const CsvRecord& record) {
    const std::string_view text = Trim(record.text);
    return text.find_first_not_of(',') == text.npos || text.find_first_not_of(';') == text.npos;
  }

  void SkipTitle(const CsvRecord& title) const {
    if (!IsPadding(title)) input_.SkipHeading(title.line, title.text);
  }

  Status SkipTitlesAbove(const CsvRecord& header, std::span<const CsvRecord> titles) {
    for (const CsvRecord& title : titles) {
      const Result<RowCells> cells = SplitRow(title.text, layout_.separator);
      if (cells.ok() && !cells->first.empty() && !cells->second.empty()) {
        return file_.Error(title.line, "this could be a row, or a title above the header in line " +
                                           std::to_string(header.line) +
                                           "; remove one of the two, or give --noheader to store "
                                           "both: " +
                                           QuoteStart(title.text));
      }
    }
    for (const CsvRecord& title : titles) SkipTitle(title);
    return {};
  }

  bool TakeHeader(const CsvRecord& record) {
    const std::optional<CsvLayout> layout = ParseCsvHeader(record.text);
    if (!layout) return false;
    layout_ = *layout;
    header_ = record.text;
    is_dump_ = BeginsDumpHeader(header_ + "\n");
    if (header_.find(std::string{layout_.separator, ' '}) != std::string::npos) {
      input_.Warn(record.line, "a space after the delimiter is part of the field");
    }
    return true;
  }

  // A header of the user's own has two names, so there a title may be padded with separators.
  bool IsTitle(const CsvRecord& record) const {
    std::string_view text = record.text;
    if (text.starts_with("sep=") && text.size() == 5) return true;
    if (input_.reading().csv_header == true) {
      text = text.substr(0, text.find_last_not_of(kCsvSeparators) + 1);
    }
    return text.find_first_of(kCsvSeparators) == text.npos;
  }

  Status TakeUnnamed(std::span<const CsvRecord> start) {
    const std::optional<bool> has_header = input_.reading().csv_header;
    for (; start.size() > 1 && IsTitle(start.front()); start = start.subspan(1)) {
      SkipTitle(start.front());
    }
    const CsvRecord& first = start.front();
    if (has_header != false && first.text.find('\0') != std::string::npos) {
      return file_.Error(first.line, "the first row holds NUL bytes; save the file as UTF-8, or " +
                                         std::string("give --noheader to store it as it is"));
    }
    WARMSTONE_RETURN_IF_ERROR(ChooseSeparator(start));
    if (!has_header) {
      input_.Warn(first.line,
                  "this is not the header 'key,value', so it is taken for a row; --header skips "
                  "it, and --noheader says that it is one");
    }
    for (const CsvRecord& record : start.subspan(has_header == true ? 1 : 0)) {
      WARMSTONE_RETURN_IF_ERROR(Take(record));
    }
    return {};
  }

  // The one that makes two columns of most records.
  Status ChooseSeparator(std::span<const CsvRecord> records) {
    ptrdiff_t most = 0;
    bool tied = false;
    for (const char separator : kCsvSeparators) {
      const ptrdiff_t count = std::ranges::count_if(
          records, [&](const CsvRecord& record) { return SplitRow(record.text, separator).ok(); });
      if (count == 0 || count < most) continue;
      tied = count == most;
      most = count;
      layout_.separator = separator;
    }
    if (!tied) return {};
    return file_.Error(records.front().line,
                       "more than one of comma, semicolon and tab could part the columns; start "
                       "the file with a header such as 'key;value'");
  }

  Status Take(const CsvRecord& record) {
    const std::string& text = record.text;
    if (is_dump_ && !record.has_line_end) return input_.CutShort(record.line);
    // Dumps get concatenated, and none has a row that is spelled like a header.
    if (is_dump_ && BeginsDumpHeader(text + "\n") && TakeHeader(record)) return {};
    if (Trim(text).empty() && text.find(layout_.separator) == text.npos) return {};
    if (text.find_first_not_of(layout_.separator) == text.npos) {
      if (empty_rows_++ == 0) first_empty_line_ = record.line;
      return {};
    }
    const Result<RowCells> cells = SplitRow(text, layout_.separator);
    if (!cells.ok()) {
      return file_.Error(record.line, cells.status().message() + ": " + QuoteStart(text));
    }
    if (text == header_) {
      input_.Warn(record.line, "this repeats the header, and is taken for a row");
    } else if (BeginsDumpHeader(text + "\n")) {
      input_.Warn(record.line, "this is a dump's header, but is taken for a row; load it apart");
    }
    if (!record.has_line_end) {
      input_.Warn(record.line, "the last row has no line end, and is taken to be whole");
    }
    auto [key, value, expiry] = *cells;
    if (layout_.value_first) key.swap(value);
    if (layout_.key == CsvSpelling::kEscaped) key = UnescapeFormula(key);
    if (layout_.value == CsvSpelling::kEscaped) value = UnescapeFormula(value);
    const HexFields hex = {layout_.key == CsvSpelling::kHex, layout_.value == CsvSpelling::kHex};
    return input_.Take(record.line, key, value, expiry,
                       header_.empty() ? std::nullopt : std::optional(hex));
  }

  RowInput& input_;
  TextFile& file_;
  CsvSplitter splitter_;
  CsvLayout layout_;
  std::string header_;  // Empty if the file does not name its columns.
  bool is_dump_ = false;
  uint64_t empty_rows_ = 0;
  uint64_t first_empty_line_ = 0;
};

}  // namespace

Status ReadCsvRows(RowInput& input) { return CsvRowReader(input).Read(); }

}  // namespace warmstone
