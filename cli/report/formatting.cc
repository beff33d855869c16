#include "cli/report/formatting.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "util/text.h"

namespace warmstone {

std::string FormatNumber(double value) {
  constexpr int kMostDecimals = 6;
  if (value == 0) return "0";
  if (!std::isfinite(value)) return "-";
  // The factor keeps 99.97 from becoming "100.0".
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value) * 1.0005)));
  if (magnitude < 3) return fmt::format("{:.{}f}", value, std::min(2 - magnitude, kMostDecimals));
  std::string text = fmt::format("{:.0f}", std::abs(value));
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return value < 0 ? "-" + text : text;
}

std::string FormatGiven(double value) {
  std::string text = FormatNumber(value);
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string FormatLatency(double microseconds) {
  if (microseconds >= 1e6) return FormatNumber(microseconds / 1e6) + " s";
  if (microseconds >= 1e3) return FormatNumber(microseconds / 1e3) + " ms";
  return FormatNumber(microseconds) + " us";
}

std::string FormatUtcTime(std::time_t time) {
  std::tm fields = {};
  gmtime_r(&time, &fields);
  std::array<char, 32> text = {};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M UTC", &fields);
  return text.data();
}

std::string EscapeMarkup(std::string_view bytes) {
  std::string text;
  for (const char character : EscapeForTerminal(bytes)) {
    switch (character) {
      case '&': text += "&amp;"; break;
      case '<': text += "&lt;"; break;
      case '>': text += "&gt;"; break;
      case '"': text += "&quot;"; break;
      case '\'': text += "&#39;"; break;
      default: text += character;
    }
  }
  return text;
}

size_t CountCharacters(std::string_view text) {
  return std::count_if(text.begin(), text.end(),
                       [](unsigned char byte) { return (byte & 0xc0U) != 0x80; });
}

std::vector<std::string> WrapText(std::string_view text, size_t most_characters) {
  std::vector<std::string> lines;
  for (const std::string_view word : Split(text, ' ')) {
    if (word.empty()) continue;
    if (lines.empty() || CountCharacters(lines.back()) + CountCharacters(word) >= most_characters) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

}  // namespace warmstone
