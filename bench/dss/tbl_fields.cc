#include "bench/dss/tbl_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "bench/dss/row_format.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr size_t kMostWholeDigits = 15;
constexpr int64_t kLargestKey = 999'999'999'999'999;

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

// Takes up to `most` digits off the front, and returns how many.
size_t TakeDigits(std::string_view& text, size_t most, int64_t& number) {
  size_t count = 0;
  for (; count < most && count < text.size() && IsDigit(text[count]); ++count) {
    number = number * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count;
}

// Three digits after a point or a comma might be thousands, so they are no number.
std::optional<Hundredths> ParseHundredths(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int64_t number = 0;
  const size_t whole_digits = TakeDigits(text, kMostWholeDigits, number);
  size_t places = 0;
  if (text.starts_with('.') || text.starts_with(',')) {
    text.remove_prefix(1);
    places = TakeDigits(text, 2, number);
  }
  if (!text.empty() || whole_digits + places == 0) return std::nullopt;
  for (; places < 2; ++places) number *= 10;
  return negative ? -number : number;
}

std::optional<Date> ParseDate(std::string_view text) {
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
  const auto take_next = [&text](int64_t& number) {
    if (!text.starts_with('-') && !text.starts_with('/')) return false;
    text.remove_prefix(1);
    return TakeDigits(text, 2, number) > 0;
  };
  if (TakeDigits(text, 4, year) != 4 || !take_next(month) || !take_next(day)) return std::nullopt;
  if (!text.empty() && text != " 00:00:00" && text != "T00:00:00") return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day)));
  if (!date.ok()) return std::nullopt;
  return Date{static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count())};
}

// Most fields have no padding, and this is quicker about those.
std::string_view Unpadded(std::string_view field) {
  return !field.empty() && field.front() > ' ' && field.back() > ' ' ? field : Trim(field);
}

}  // namespace

void TblFields::Start(std::span<const std::string_view> cells, char separator) {
  cells_ = cells;
  separator_ = separator;
  taken_ = 0;
  problem_.clear();
}

int64_t TblFields::Key() { return Number(100, kLargestKey); }
int64_t TblFields::Integer() { return Number(100, kLargestNumber); }
Hundredths TblFields::Decimal() { return Number(1, kLargestNumber); }

int64_t TblFields::Number(int64_t unit, int64_t largest) {
  const std::string_view field = Unpadded(Take());
  const std::optional<Hundredths> hundredths = ParseHundredths(field);
  if (!hundredths || *hundredths % unit != 0) {
    Reject(field, unit == 1 ? "is not a decimal such as 1234.56" : "is not a whole number");
    return 0;
  }
  const int64_t number = *hundredths / unit;
  if (std::abs(number) > largest) Reject(field, "is too large");
  return number;
}

Date TblFields::Day() {
  const std::string_view field = Unpadded(Take());
  const std::optional<Date> date = ParseDate(field);
  if (!date) Reject(field, "is not a date such as 1995-03-28");
  return date.value_or(Date());
}

char TblFields::Letter() {
  const std::string_view field = Unpadded(Take());
  if (field.size() == 1) return field[0];
  Reject(field, "is not one letter");
  return 0;
}

std::string_view TblFields::Text() {
  const std::string_view field = Take();
  if (field.size() > kLongestTextBytes) Reject(field, "is longer than 255 bytes");
  return field;
}

std::string_view TblFields::Words() { return Unpadded(Text()); }

std::string_view TblFields::LastText() {
  const std::string_view field = Text();
  const auto is_blank = [](std::string_view cell) { return Trim(cell).empty(); };
  if (problem_.empty() && !std::ranges::all_of(cells_.subspan(taken_), is_blank)) {
    problem_ = fmt::format("there are more than {} fields; put text that holds {} in double quotes",
                           columns_.size(), Quote({&separator_, 1}));
  }
  return field;
}

std::string_view TblFields::Take() {
  if (!problem_.empty()) return {};
  if (taken_ == cells_.size()) {
    problem_ = fmt::format("the line ends before {}, after {} of {} fields", columns_[taken_],
                           taken_, columns_.size());
    return {};
  }
  return cells_[taken_++];
}

void TblFields::Reject(std::string_view field, std::string_view why) {
  constexpr size_t kMostShownBytes = 40;
  if (!problem_.empty()) return;
  problem_ =
      fmt::format("{}: {}{} {}", columns_[taken_ - 1], Quote(field.substr(0, kMostShownBytes)),
                  field.size() > kMostShownBytes ? "..." : "", why);
}

}  // namespace warmstone::tpch
