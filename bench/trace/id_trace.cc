#include "bench/trace/id_trace.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <vector>

#include "cli/console.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr size_t kLongestExcerptBytes = 40;

// Without the blanks, quotes and empty columns that a spreadsheet puts around a lone cell.
std::string_view OnlyCell(std::string_view line) {
  constexpr std::string_view kPadding = " \t,;\"";
  line.remove_prefix(std::min(line.find_first_not_of(kPadding), line.size()));
  return line.substr(0, line.find_last_not_of(kPadding) + 1);
}

// A data frame writes a whole number as "3.0". "3.000" could be three thousand.
std::optional<uint64_t> ParseId(std::string_view cell) {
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

}  // namespace

std::optional<uint64_t> IdTrace::Next() {
  const std::lock_guard lock(mutex_);
  if (ended_) return std::nullopt;
  const std::optional<uint64_t> id = ReadId();
  ended_ = !id || ++count_ == most_ids_;
  return id;
}

void IdTrace::FindIdColumn(std::string_view heading) {
  const size_t first_separator = heading.find_first_of(",;\t");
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

std::string_view IdTrace::IdCell(std::string_view line) const {
  if (!column_) return OnlyCell(line);
  const std::vector<std::string_view> cells = Split(line, separator_);
  const std::string_view cell = cells.size() == columns_ ? OnlyCell(cells[*column_]) : "";
  return cell.empty() ? Trim(line) : cell;
}

std::optional<uint64_t> IdTrace::ReadId() {
  while (file_.Next()) {
    if (const std::optional<uint64_t> id = ParseUnsigned(file_.line())) return id;
    const std::string_view text = OnlyCell(file_.line());
    if (text.empty() || text.starts_with('#')) continue;
    const std::string_view cell = IdCell(file_.line());
    if (const std::optional<uint64_t> id = ParseId(cell)) return id;
    if (count_ > 0 || headings_ == TextFile::kMostHeadings || !IsHeading(cell)) {
      status_ = file_.Error("expected a decimal id, alone or in a column headed 'id', not " +
                            Quote(cell.substr(0, kLongestExcerptBytes)));
      return std::nullopt;
    }
    ++headings_;
    FindIdColumn(file_.line());
  }
  status_ = file_.status().ok() && count_ == 0 ? file_.Error("the trace ends without any id")
                                               : file_.status();
  return std::nullopt;
}

Status IdTrace::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

int IdTrace::headings_skipped() const {
  const std::lock_guard lock(mutex_);
  return headings_;
}

bool CanBeReadOnlyOnce(const std::string& path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdin" || std::filesystem::is_other(path, ignored);
}

Result<TraceSurvey> SurveyTrace(const std::string& path, uint64_t most_ids) {
  Result<TextFile> file = TextFile::Open(path);
  if (!file.ok()) return file.status();
  IdTrace trace(*std::move(file), most_ids);
  TraceSurvey survey;
  for (auto id = trace.Next(); id && !Interrupted(); id = trace.Next()) {
    ++survey.ids;
    survey.largest_id = std::max(survey.largest_id, *id);
  }
  WARMSTONE_RETURN_IF_ERROR(trace.status());
  survey.headings_skipped = trace.headings_skipped();
  return survey;
}

}  // namespace warmstone
