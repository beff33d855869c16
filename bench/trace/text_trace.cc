#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "bench/trace/trace.h"
#include "cli/csv.h"
#include "util/errors.h"
#include "util/text.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

using Cells = CsvSplitter::Cells;

constexpr size_t kLongestExcerptBytes = 40;
constexpr size_t kTwitterColumns = 7;

constexpr auto kIdNames = std::to_array<std::string_view>({"id", "key"});
// As libCacheSim's samples and block traces have them.
constexpr auto kOtherIdNames =
    std::to_array<std::string_view>({"object", "obj_id", "object_id", "lbn", "lba"});

std::string Excerpt(std::string_view text) { return Quote(text.substr(0, kLongestExcerptBytes)); }

bool IsBlankCell(std::string_view cell) { return Trim(cell).empty(); }

// Without the empty columns that a spreadsheet puts on either side.
Cells FilledCells(Cells cells) {
  while (!cells.empty() && IsBlankCell(cells.front())) cells = cells.subspan(1);
  while (!cells.empty() && IsBlankCell(cells.back())) cells = cells.first(cells.size() - 1);
  return cells;
}

// A data frame writes a whole number as "3.0". "3.000" could be three thousand.
std::optional<uint64_t> ParseWhole(std::string_view cell) {
  cell = Trim(cell);
  return ParseUnsigned(cell.substr(0, cell.size() - (cell.ends_with(".0") ? 2 : 0)));
}

// What a spreadsheet leaves of a failed formula, in any language: "#N/A", "#DIV/0!", "#WERT!".
bool StartsWithErrorValue(std::string_view line) {
  const std::string_view cell = Trim(line.substr(0, line.find_first_of(kCsvSeparators)));
  const auto is_prose = [](char byte) { return byte == ' ' || (byte >= 'a' && byte <= 'z'); };
  const auto is_capital = [](char byte) { return byte >= 'A' && byte <= 'Z'; };
  return cell.starts_with('#') && std::ranges::none_of(cell, is_prose) &&
         std::ranges::any_of(cell, is_capital);
}

// "page" and "2024 orders" are titles. "-5", "1e3", "12x" and "#N/A" are bad ids, and a line with
// columns of numbers is a request with a bad cell, whatever words it has.
bool IsTraceTitle(Cells cells) {
  const auto is_letter = [](unsigned char byte) {
    return byte >= 0x80 || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
  };
  const auto is_number = [](std::string_view cell) { return ParseWhole(cell).has_value(); };
  if (cells.empty() || std::ranges::count_if(cells, is_number) >= 2) return false;
  const std::string_view first = Trim(cells[0]);
  const bool starts_as_number = first.find_first_of("0123456789+-.") == 0;
  return std::ranges::any_of(first, is_letter) && !StartsWithErrorValue(first) &&
         (!starts_as_number || first.find(' ') != std::string_view::npos);
}

// The place of the one cell that has one of `names`.
std::optional<size_t> FindColumn(Cells header, std::span<const std::string_view> names) {
  const auto is_named = [names](std::string_view cell) {
    std::string name = ToLowerAscii(Trim(cell));
    std::ranges::replace_if(
        name, [](char byte) { return byte == ' ' || byte == '-'; }, '_');
    return std::ranges::count(names, name) > 0;
  };
  if (std::ranges::count_if(header, is_named) != 1) return std::nullopt;
  return std::ranges::find_if(header, is_named) - header.begin();
}

// What a header says about the lines below it.
struct IdColumn {
  char separator = ',';
  size_t place = 0;
  size_t named_columns = 0;
  size_t columns = 0;  // Those without a name at the end too.

  // With a cell too many or too few, another one may have moved into the id's place.
  bool Fits(Cells cells) const {
    return cells.size() >= named_columns &&
           std::ranges::all_of(cells.subspan(std::min(columns, cells.size())), IsBlankCell);
  }
};

// A line of a Twitter trace. The time, the client and the time to live are not replayed.
struct TwitterCells {
  Cells key;  // The published traces do not quote a key that holds the separator.
  std::string_view key_bytes;
  std::string_view value_bytes;
  std::string_view operation;
};

std::optional<TwitterCells> AsTwitterCells(Cells cells) {
  cells = FilledCells(cells);
  if (cells.size() < kTwitterColumns) return std::nullopt;
  const Cells last = cells.last(5);
  return TwitterCells{cells.subspan(1, cells.size() - 6), last[0], last[1], Trim(last[3])};
}

std::optional<TraceOperation> ParseMemcachedCommand(std::string_view cell) {
  const std::string word = ToLowerAscii(cell);
  if (word == "get" || word == "gets") return TraceOperation::kGet;
  if (word == "set") return TraceOperation::kPut;
  if (word == "add") return TraceOperation::kPutIfAbsent;
  if (word == "replace" || word == "cas" || word == "incr" || word == "decr") {
    return TraceOperation::kPutIfPresent;
  }
  if (word == "append" || word == "prepend") return TraceOperation::kAppend;
  if (word == "delete") return TraceOperation::kDelete;
  return std::nullopt;
}

class TextTraceReader final : public TraceReader {
 public:
  TextTraceReader(TextFile file, TraceWarner warn)
      : file_(std::move(file)), warn_(std::move(warn)) {}

  Result<bool> Read(TraceRequest& request) override {
    while (file_.Next()) {
      line_number_ = file_.line_number();
      if (const std::string_view text = Trim(file_.line());
          text.starts_with('#') && !StartsWithErrorValue(text)) {
        WARMSTONE_RETURN_IF_ERROR(SkipComment(text.substr(1)));
        continue;
      }
      WARMSTONE_RETURN_IF_ERROR(CompleteCsvRecord(
          file_, separator_ ? std::string_view(&*separator_, 1) : kCsvSeparators));
      if (IsEmptyRow() || (!format_ && SkipHeading())) continue;
      if (!format_) RecognizeFormat();
      WARMSTONE_RETURN_IF_ERROR(format_ == TraceFormat::kTwitter ? ReadTwitterRequest(request)
                                                                 : ReadId(request));
      any_request_ = true;
      return true;
    }
    WARMSTONE_RETURN_IF_ERROR(file_.status());
    if (!any_request_) return file_.Error("the trace ends without any id");
    return false;
  }

  TraceFormat format() const override { return format_.value_or(TraceFormat::kIds); }
  int headings_skipped() const override { return headings_; }

 private:
  Status Error(std::string_view problem) const { return file_.Error(line_number_, problem); }

  // No cells if the record is wrongly quoted.
  Cells CellsBy(char separator) { return splitter_.Split(file_.line(), separator).value_or({}); }

  // Without columns, it is whatever pads this line.
  char Separator() const {
    if (separator_) return *separator_;
    const size_t first = file_.line().find_first_of(kCsvSeparators);
    return first == std::string_view::npos ? ',' : file_.line()[first];
  }

  // A lone "" is not: that is how a data frame writes a missing id.
  bool IsEmptyRow() {
    if (Trim(file_.line()).empty()) return true;
    if (file_.line().find_first_not_of(",;\t \"") != std::string_view::npos) return false;
    const Cells cells = CellsBy(Separator());
    return cells.size() > 1 && FilledCells(cells).empty();
  }

  Status SkipComment(std::string_view text) {
    if (!format_ && !has_header_) {  // libCacheSim writes its header as a comment.
      if (const std::optional<IdColumn> column = ParseHeader(text)) id_column_ = column;
    } else if (id_column_ && id_column_->place > 0 && !text.starts_with(' ')) {
      const Cells cells = CellsBy(id_column_->separator);
      if (id_column_->Fits(cells) && ParseWhole(cells[id_column_->place])) {
        return Error(Excerpt(file_.line()) + " may be a comment or a request; put a space after " +
                     "the '#' of a comment, or a request's first cell in quotes");
      }
    }
    return {};
  }

  std::optional<IdColumn> ParseHeader(std::string_view line) {
    std::optional<IdColumn> widest;
    for (const char separator : kCsvSeparators) {
      const Cells names = splitter_.Split(line, separator).value_or({});
      std::optional<size_t> place = FindColumn(names, kIdNames);
      if (!place) place = FindColumn(names, kOtherIdNames);
      if (!place || (widest && widest->columns >= names.size())) continue;
      size_t named = names.size();
      while (IsBlankCell(names[named - 1])) --named;
      widest = IdColumn{separator, *place, named, names.size()};
    }
    return widest;
  }

  // Either sign will do, so that a first request with one bad cell is an error and not a heading.
  std::optional<char> SeparatorOfTwitterRequest() {
    for (const char separator : kCsvSeparators) {
      const std::optional<TwitterCells> cells = AsTwitterCells(CellsBy(separator));
      if (!cells) continue;
      const bool has_sizes = ParseWhole(cells->key_bytes) && ParseWhole(cells->value_bytes);
      if (ParseMemcachedCommand(cells->operation) || (has_sizes && !id_column_)) return separator;
    }
    return std::nullopt;
  }

  // Whatever follows a header is a request.
  bool SkipHeading() {
    if (has_header_ || SeparatorOfTwitterRequest()) return false;
    if (const std::optional<IdColumn> column = ParseHeader(file_.line())) {
      id_column_ = column;
      has_header_ = true;
      if (column->columns > 1) separator_ = column->separator;
    } else if (headings_ < TextFile::kMostHeadings && !FitsIdColumn() &&
               IsTraceTitle(FilledCells(CellsBy(Separator())))) {
      if (warn_) warn_(Error("skipped as a heading: " + Excerpt(file_.line())).message());
    } else {
      return false;
    }
    ++headings_;
    return true;
  }

  bool FitsIdColumn() {
    return id_column_ && id_column_->columns > 1 &&
           id_column_->Fits(CellsBy(id_column_->separator));
  }

  void RecognizeFormat() {
    separator_ = SeparatorOfTwitterRequest();
    format_ = separator_ ? TraceFormat::kTwitter : TraceFormat::kIds;
    // A comment was the header only if the first request fits it.
    const bool has_columns = has_header_ ? id_column_ && id_column_->columns > 1 : FitsIdColumn();
    if (separator_ || !has_columns) id_column_.reset();
    if (id_column_) separator_ = id_column_->separator;
  }

  Status ReadId(TraceRequest& request) {
    const Result<Cells> cells = splitter_.Split(file_.line(), Separator());
    if (!cells.ok()) return Error(cells.status().message());
    std::string_view cell = file_.line();
    if (id_column_) {
      if (!id_column_->Fits(*cells)) {
        return Error("expected the header's " + std::to_string(id_column_->named_columns) +
                     " columns, not " + Excerpt(cell) + "; quote a cell that holds " +
                     Quote({&id_column_->separator, 1}));
      }
      cell = (*cells)[id_column_->place];
    } else if (const Cells filled = FilledCells(*cells); filled.size() == 1) {
      cell = filled[0];
    }
    if (const std::optional<uint64_t> id = ParseWhole(cell)) {
      request = {.id = *id};
      return {};
    }
    const bool may_be_twitter = !any_request_ && !id_column_;
    return Error(std::string("expected a decimal id, alone or in one column headed 'id', ") +
                 (may_be_twitter ? "or the seven columns of a Twitter trace, " : "") + "not " +
                 Excerpt(cell) + (cell.starts_with('#') ? "; a comment starts with '# '" : ""));
  }

  Status ReadTwitterRequest(TraceRequest& request) {
    const Result<Cells> split = splitter_.Split(file_.line(), Separator());
    if (!split.ok()) return Error(split.status().message());
    const std::optional<TwitterCells> cells = AsTwitterCells(*split);
    // One column too many, such as a row number, would otherwise make the time part of the key.
    if (!cells || (cells->key.size() == 1 ? IsBlankCell(cells->key[0])
                                          : !any_request_ && ParseWhole(cells->key[0]))) {
      return Error("expected time, key, key size, value size, client, operation and TTL");
    }
    std::string key(cells->key[0]);
    for (const std::string_view part : cells->key.subspan(1)) (key += Separator()) += part;
    request.key = Trim(key);

    const std::optional<uint64_t> key_bytes = ParseWhole(cells->key_bytes);
    if (!key_bytes || std::max<uint64_t>(*key_bytes, request.key.size()) > kMaxKeyBytes) {
      return Error("expected a key size of at most 64 KiB, not " + Excerpt(cells->key_bytes));
    }
    const std::optional<uint64_t> value_bytes = ParseWhole(cells->value_bytes);
    if (!value_bytes || *value_bytes > kMaxValueBytes) {
      return Error("expected a value size of at most 1 GiB, not " + Excerpt(cells->value_bytes));
    }
    const std::optional<TraceOperation> operation = ParseMemcachedCommand(cells->operation);
    if (!operation) {
      return Error("expected a memcached command such as get, set or delete, not " +
                   Excerpt(cells->operation));
    }
    request.operation = *operation;
    request.id = 0;
    // Making a key anonymous changed its length. No memcached key has a blank.
    request.key.resize(std::max<size_t>(request.key.size(), *key_bytes), ' ');
    request.value_bytes = value_bytes;
    if (*operation == TraceOperation::kGet && *value_bytes == 0) request.value_bytes.reset();
    return {};
  }

  TextFile file_;
  const TraceWarner warn_;
  CsvSplitter splitter_;
  uint64_t line_number_ = 0;  // Where the current record starts.
  int headings_ = 0;
  bool has_header_ = false;
  std::optional<IdColumn> id_column_;
  std::optional<TraceFormat> format_;  // The first request decides it.
  std::optional<char> separator_;      // Ids that stand alone have none.
  bool any_request_ = false;
};

}  // namespace

std::unique_ptr<TraceReader> NewTextTraceReader(TextFile file, TraceWarner warn) {
  return std::make_unique<TextTraceReader>(std::move(file), std::move(warn));
}

}  // namespace warmstone
