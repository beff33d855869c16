#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "bench/trace/trace_reader.h"
#include "util/errors.h"
#include "util/text.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

constexpr size_t kLongestExcerptBytes = 40;
constexpr std::string_view kSeparators = ",;\t";

std::string Excerpt(std::string_view text) { return Quote(text.substr(0, kLongestExcerptBytes)); }

// Without the blanks, quotes and empty columns that a spreadsheet puts around a lone cell.
std::string_view OnlyCell(std::string_view line) {
  constexpr std::string_view kPadding = " \t,;\"";
  line.remove_prefix(std::min(line.find_first_not_of(kPadding), line.size()));
  return line.substr(0, line.find_last_not_of(kPadding) + 1);
}

// A data frame writes a whole number as "3.0". "3.000" could be three thousand.
std::optional<uint64_t> ParseWhole(std::string_view cell) {
  return ParseUnsigned(cell.substr(0, cell.size() - (cell.ends_with(".0") ? 2 : 0)));
}

// "id" and "2024 orders" are headings; "-5", "1e3" and "12x" are bad ids.
bool IsHeading(std::string_view text) {
  const auto is_letter = [](unsigned char byte) {
    return byte >= 0x80 || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
  };
  const bool starts_as_number = text.find_first_of("0123456789+-.") == 0;
  return std::any_of(text.begin(), text.end(), is_letter) &&
         (!starts_as_number || text.find(' ') != std::string_view::npos);
}

// Such a line is a request with a bad cell, whatever words it has.
bool HasColumnsOfNumbers(std::string_view line) {
  const size_t separator = line.find_first_of(kSeparators);
  if (separator == std::string_view::npos) return false;
  const auto is_number = [](std::string_view cell) {
    return ParseWhole(OnlyCell(cell)).has_value();
  };
  return std::ranges::count_if(Split(line, line[separator]), is_number) >= 2;
}

// A line of a Twitter trace. The time, the client and the time to live are not replayed.
struct TwitterCells {
  std::string_view key;
  std::string_view key_bytes;
  std::string_view value_bytes;
  std::string_view operation;
};

// From both ends, since a key may itself hold the separator.
std::optional<TwitterCells> SplitTwitterLine(std::string_view line, bool first) {
  line = OnlyCell(line);
  const size_t time_end = line.find_first_of(kSeparators);
  if (time_end == std::string_view::npos) return std::nullopt;
  const char separator = line[time_end];
  line.remove_prefix(time_end + 1);
  std::array<std::string_view, 5> last;
  for (auto cell = last.rbegin(); cell != last.rend(); ++cell) {
    const size_t start = line.rfind(separator);
    if (start == std::string_view::npos) return std::nullopt;
    *cell = OnlyCell(line.substr(start + 1));
    line = line.substr(0, start);
  }
  std::string_view key = Trim(line);
  // One column too many, such as a row number, would otherwise make the time part of the key.
  const size_t key_split = key.find(separator);
  if (first && key_split != std::string_view::npos &&
      ParseWhole(OnlyCell(key.substr(0, key_split)))) {
    return std::nullopt;
  }
  if (key.size() >= 2 && key.starts_with('"') && key.ends_with('"')) {
    key = key.substr(1, key.size() - 2);
  }
  return TwitterCells{key, last[0], last[1], last[3]};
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

// Either sign will do, so that a first request with one bad cell is an error and not a heading.
bool IsTwitterRequest(std::string_view line, bool may_be_ids) {
  const std::optional<TwitterCells> cells = SplitTwitterLine(line, false);
  if (!cells) return false;
  return ParseMemcachedCommand(cells->operation).has_value() ||
         (!may_be_ids && ParseWhole(cells->key_bytes) && ParseWhole(cells->value_bytes));
}

class TextTraceReader final : public TraceReader {
 public:
  explicit TextTraceReader(TextFile file) : file_(std::move(file)) {}

  Result<bool> Read(TraceRequest& request) override {
    while (file_.Next()) {
      const std::string_view line = file_.line();
      const std::string_view text = OnlyCell(line);
      if (text.empty() || text.starts_with('#')) continue;
      const bool first = !format_;
      if (first && IsTwitterRequest(line, column_.has_value())) format_ = TraceFormat::kTwitter;
      if (format_ == TraceFormat::kTwitter) return ReadTwitterRequest(request, first);

      const std::string_view cell = column_ ? IdCell(line) : text;
      if (const std::optional<uint64_t> id = ParseWhole(cell)) {
        format_ = TraceFormat::kIds;
        request = {.id = *id};
        return true;
      }
      if (format_ || headings_ == TextFile::kMostHeadings || !IsHeading(cell) ||
          HasColumnsOfNumbers(line)) {
        return file_.Error(
            std::string("expected a decimal id, alone or in a column headed 'id', ") +
            (format_ ? "" : "or the seven columns of a Twitter trace, ") + "not " + Excerpt(cell));
      }
      ++headings_;
      FindIdColumn(line);
    }
    WARMSTONE_RETURN_IF_ERROR(file_.status());
    if (!format_) return file_.Error("the trace ends without any id");
    return false;
  }

  TraceFormat format() const override { return format_.value_or(TraceFormat::kIds); }
  int headings_skipped() const override { return headings_; }

 private:
  Result<bool> ReadTwitterRequest(TraceRequest& request, bool first) const {
    const std::optional<TwitterCells> cells = SplitTwitterLine(file_.line(), first);
    if (!cells || cells->key.empty()) {
      return file_.Error("expected time, key, key size, value size, client, operation and TTL");
    }
    const std::optional<uint64_t> key_bytes = ParseWhole(cells->key_bytes);
    if (!key_bytes || std::max<uint64_t>(*key_bytes, cells->key.size()) > kMaxKeyBytes) {
      return file_.Error("expected a key size of at most 64 KiB, not " + Excerpt(cells->key_bytes));
    }
    const std::optional<uint64_t> value_bytes = ParseWhole(cells->value_bytes);
    if (!value_bytes || *value_bytes > kMaxValueBytes) {
      return file_.Error("expected a value size of at most 1 GiB, not " +
                         Excerpt(cells->value_bytes));
    }
    const std::optional<TraceOperation> operation = ParseMemcachedCommand(cells->operation);
    if (!operation) {
      return file_.Error("expected a memcached command such as get, set or delete, not " +
                         Excerpt(cells->operation));
    }
    request.operation = *operation;
    request.id = 0;
    // Making a key anonymous changed its length. No memcached key has a blank.
    request.key = cells->key;
    request.key.resize(std::max<size_t>(request.key.size(), *key_bytes), ' ');
    request.value_bytes = value_bytes;
    if (*operation == TraceOperation::kGet && *value_bytes == 0) request.value_bytes.reset();
    return true;
  }

  void FindIdColumn(std::string_view heading) {
    const size_t first_separator = heading.find_first_of(kSeparators);
    column_.reset();
    if (first_separator == std::string_view::npos) return;
    const std::vector<std::string_view> names = Split(heading, heading[first_separator]);
    const auto names_ids = [](std::string_view name) {
      const std::string word = ToLowerAscii(OnlyCell(name));
      return word == "id" || word == "key";
    };
    if (std::count_if(names.begin(), names.end(), names_ids) != 1) return;
    column_ = std::find_if(names.begin(), names.end(), names_ids) - names.begin();
    separator_ = heading[first_separator];
    columns_ = names.size();
  }

  std::string_view IdCell(std::string_view line) const {
    const std::vector<std::string_view> cells = Split(line, separator_);
    const std::string_view cell =
        column_ && cells.size() == columns_ ? OnlyCell(cells[*column_]) : "";
    return cell.empty() ? Trim(line) : cell;
  }

  TextFile file_;
  std::optional<TraceFormat> format_;
  int headings_ = 0;
  std::optional<size_t> column_;  // Of the ids. None unless the last heading named it.
  size_t columns_ = 0;
  char separator_ = ',';
};

}  // namespace

std::unique_ptr<TraceReader> NewTextTraceReader(TextFile file) {
  return std::make_unique<TextTraceReader>(std::move(file));
}

}  // namespace warmstone
