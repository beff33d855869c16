#include "tools/rows/time_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <utility>

#include "tools/rows/row_text.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::string_view kNeverWord = "never";
constexpr std::array<std::pair<char, int64_t>, 4> kSecondsOfUnit = {
    {{'d', 86'400}, {'h', 3600}, {'m', 60}, {'s', 1}}};

}  // namespace

std::string FormatExpiry(ExpiryTime time) {
  if (time == kNeverExpires) return std::string(kNeverWord);
  const auto whole = std::chrono::floor<seconds>(time);
  const std::time_t since_1970 = whole.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&since_1970, &parts);
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%FT%T", &parts);
  std::string fraction = fmt::format(".{:09}", nanoseconds(time - whole).count());
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return date.data() + fraction + "Z";
}

Result<ExpiryTime> ParseExpiry(std::string_view text) {
  std::string time = ToLowerAscii(Trim(text));
  if (time == kNeverWord) return kNeverExpires;
  std::ranges::replace(time, 't', ' ');
  std::ranges::replace(time, 'z', 'Z');
  std::tm parts{};
  const char* rest = strptime(time.c_str(), "%F %T", &parts);
  std::optional<uint64_t> fraction = 0;
  if (rest != nullptr && *rest == '.') {
    const std::string digits(rest, std::strspn(rest, ".0123456789"));
    fraction = MultiplyByDecimal(1'000'000'000, "0" + digits);
    rest += digits.size();
  }
  if (rest != nullptr) rest = strptime(rest, "%z", &parts);
  const seconds offset(parts.tm_gmtoff);
  const std::chrono::year_month_day day =
      std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (rest != time.c_str() + time.size() || !fraction || !day.ok() || parts.tm_year < 70) {
    return InvalidArgument(
        "expected 'never' or a time with its zone, such as 2040-01-31T12:00:00Z, not " +
        QuoteStart(text));
  }
  const seconds whole = seconds(timegm(&parts)) - offset;
  if (whole >= std::chrono::floor<seconds>(kNeverExpires.time_since_epoch())) return kNeverExpires;
  return ExpiryTime(whole + nanoseconds(*fraction));
}

std::string FormatLifetime(seconds lifetime) {
  if (lifetime == seconds::max()) return std::string(kNeverWord);
  const auto [letter, unit] = *std::ranges::find_if(
      kSecondsOfUnit, [&](const auto& one) { return lifetime.count() % one.second == 0; });
  return std::to_string(lifetime.count() / unit) + letter;
}

Result<seconds> ParseLifetime(std::string_view text) {
  const std::string word = ToLowerAscii(Trim(text));
  if (word == kNeverWord) return seconds::max();
  for (const auto& [letter, unit] : kSecondsOfUnit) {
    // A capital M could mean months.
    if (!word.ends_with(letter) || Trim(text).ends_with('M')) continue;
    const std::string_view number = Trim(std::string_view(word).substr(0, word.size() - 1));
    const uint64_t milliseconds = MultiplyByDecimal(1000 * unit, number).value_or(0);
    if (milliseconds > 0 && milliseconds % 1000 == 0) return seconds(milliseconds / 1000);
  }
  return InvalidArgument("expected 'never' or a time such as 90s, 30m, 12h or 7d, not " +
                         QuoteStart(text));
}

}  // namespace warmstone
