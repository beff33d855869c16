#include "tools/rows/row_reader.h"

#include <utility>
#include <vector>

#include "tools/rows/csv_header.h"
#include "tools/rows/row_input.h"
#include "tools/rows/time_text.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

// No format spends more than two characters on a byte.
constexpr size_t kLongestRowBytes = 2 * (kMaxKeyBytes + kMaxValueBytes) + kKiB;

bool HasArrow(std::string_view line) { return line.find(kLdbArrow) != std::string_view::npos; }

std::optional<uint64_t> CountInTrailer(std::string_view line) {
  if (!line.starts_with(kLdbTrailer)) return std::nullopt;
  return ParseUnsigned(Trim(line.substr(kLdbTrailer.size())));
}

// The format that a file is in if `line` is where its headings end.
std::optional<RowFormat> Recognize(std::string_view line, std::optional<RowFormat> wanted) {
  if (wanted == RowFormat::kJsonLines) return Trim(line).starts_with('{') ? wanted : std::nullopt;
  if (!wanted && IsJsonRow(line)) return RowFormat::kJsonLines;
  if (HasArrow(line) || CountInTrailer(line) || line.starts_with(kLdbExpiry))
    return RowFormat::kLdb;
  if (!wanted && ParseCsvHeader(line)) return RowFormat::kCsv;
  // A damaged first row is no heading.
  if (!wanted && line.starts_with("{\"")) return RowFormat::kJsonLines;
  return std::nullopt;
}

std::string Expectation(std::optional<RowFormat> wanted) {
  if (wanted == RowFormat::kLdb) return "'KEY ==> VALUE'";
  if (wanted == RowFormat::kJsonLines) return "a JSON object";
  return "'KEY ==> VALUE', a JSON object or the header 'key,value' (other CSV needs --format=csv)";
}

Status ReadLdbRows(RowInput& input) {
  TextFile& file = input.file();
  uint64_t rows_since_trailer = 0;
  uint64_t last_row_line = 0;
  std::string expiry;
  do {
    const std::string_view line = file.line();
    // Only the count shows that such a line is whole.
    if (!file.has_line_end() && CountInTrailer(line) != rows_since_trailer) {
      return input.CutShort(file.line_number());
    }
    if (const size_t arrow = line.find(kLdbArrow); arrow != std::string_view::npos) {
      WARMSTONE_RETURN_IF_ERROR(input.Take(file.line_number(), line.substr(0, arrow),
                                           line.substr(arrow + kLdbArrow.size()),
                                           std::exchange(expiry, ""), std::nullopt));
      ++rows_since_trailer;
      last_row_line = file.line_number();
    } else if (line.starts_with(kLdbExpiry)) {
      expiry = line.substr(kLdbExpiry.size());
    } else if (const std::optional<uint64_t> count = CountInTrailer(line)) {
      const uint64_t found = std::exchange(rows_since_trailer, 0);
      if (found == *count) continue;
      return file.Error("the dump had " + Counted(*count, "row") + ", but the file has " +
                        std::to_string(found) + "; if it was edited, remove this line, and if " +
                        "its rows hold line breaks, dump them with --hex");
    } else if (!line.starts_with("Created bg thread 0x")) {  // An old ldb's chatter.
      return file.Error("expected 'KEY ==> VALUE', not " + QuoteStart(line) +
                        "; rows that hold line breaks must be dumped with --hex");
    }
  } while (input.NextLine());
  if (file.status().ok() && !expiry.empty())
    return file.Error("no row follows this time: the dump was cut short");
  if (file.status().ok() && rows_since_trailer > 0) {
    input.Warn(last_row_line,
               "no 'Keys in range' line follows this row: if this is a dump, it was cut short");
  }
  return file.status();
}

}  // namespace

bool RowInput::NextLine() {
  while (file_.Next()) {
    if (!Trim(file_.line()).empty()) return true;
  }
  return false;
}

Status RowInput::Take(uint64_t line, std::string_view key, std::string_view value,
                      std::string_view expiry, std::optional<HexFields> named) {
  const HexFields asked = reading_.hex.value_or(HexFields());
  if (rows_ == 0 && !reading_.hex && !named && (LooksLikeHex(key) || LooksLikeHex(value))) {
    const char* const flag = !LooksLikeHex(value) ? "--key_hex"
                             : LooksLikeHex(key)  ? "--hex"
                                                  : "--value_hex";
    return file_.Error(line, std::string("this looks hexadecimal; give ") + flag +
                                 " to decode it, or --nohex to store it as it is");
  }
  Result<std::string> key_bytes = DecodeField(key, asked.key || (named && named->key));
  if (!key_bytes.ok()) return file_.Error(line, key_bytes.status().message());
  const bool has_hex_value = asked.value || (named && named->value);
  Result<std::string> value_bytes = DecodeField(value, has_hex_value);
  if (!value_bytes.ok()) return file_.Error(line, value_bytes.status().message());
  if (key_bytes->size() > kMaxKeyBytes || value_bytes->size() > kMaxValueBytes) {
    return file_.Error(line, "a key is limited to " + FormatSize(kMaxKeyBytes) +
                                 ", and a value to " + FormatSize(kMaxValueBytes));
  }
  TextRow row{*std::move(key_bytes), *std::move(value_bytes), has_hex_value};
  if (!Trim(expiry).empty()) {
    const Result<ExpiryTime> time = ParseExpiry(expiry);
    if (!time.ok()) return file_.Error(line, time.status().message());
    row.expires_at = *time;
  }
  ++rows_;
  const Status handled = handle_(row);
  return handled.code() == StatusCode::kInvalidArgument ? file_.Error(line, handled.message())
                                                        : handled;
}

Status RowInput::CutShort(uint64_t line) const {
  return file_.Error(line,
                     "the file ends within this line, as a dump does that was cut short; if the "
                     "line is whole, put a line end after it");
}

void RowInput::Warn(uint64_t line, std::string_view message) const {
  if (reading_.warn) reading_.warn(file_.Error(line, message).message());
}

void RowInput::SkipHeading(uint64_t line, std::string_view text) const {
  Warn(line, "skipped as a heading: " + QuoteStart(text));
}

Status ReadRows(const std::string& path, const RowReading& reading, const RowHandler& handle) {
  WARMSTONE_ASSIGN_OR_RETURN(TextFile file, TextFile::Open(path, kLongestRowBytes));
  RowInput input(file, reading, handle);
  // Its reader looks ahead for a header, and has rows that are all white space.
  if (reading.format == RowFormat::kCsv && file.Next()) return ReadCsvRows(input);

  std::vector<std::pair<uint64_t, std::string>> headings;
  std::optional<RowFormat> format;
  while (!format && headings.size() <= TextFile::kMostHeadings && input.NextLine()) {
    format = Recognize(file.line(), reading.format);
    if (!format) headings.emplace_back(file.line_number(), file.line().substr(0, kKiB));
  }
  WARMSTONE_RETURN_IF_ERROR(file.status());
  if (!format) {
    if (headings.empty()) {
      input.Warn(1, "the file is empty");
      return {};
    }
    return file.Error(headings[0].first, "expected " + Expectation(reading.format) + ", not " +
                                             QuoteStart(headings[0].second));
  }
  for (const auto& [line, text] : headings) input.SkipHeading(line, text);
  if (format == RowFormat::kLdb) return ReadLdbRows(input);
  return format == RowFormat::kCsv ? ReadCsvRows(input) : ReadJsonRows(input);
}

}  // namespace warmstone
