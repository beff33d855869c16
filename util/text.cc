#include "util/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "util/errors.h"

namespace warmstone {
namespace {

bool IsPrintable(char32_t code_point) {
  const auto within = [&](char32_t first, char32_t last) {
    return code_point >= first && code_point <= last;
  };
  const bool control = code_point < 0x20 || within(0x7f, 0x9f);
  const bool breaks_or_reorders = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool invalid = within(0xd800, 0xdfff) || code_point > 0x10ffff;
  return !control && !breaks_or_reorders && !invalid;
}

// The length of the printable UTF-8 character that `bytes` starts with, or 0.
size_t PrintableLength(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return IsPrintable(lead) ? 1 : 0;
  if (lead < 0xc0 || lead >= 0xf8) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (bytes.size() < length) return 0;
  char32_t code_point = lead & (0x7fU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code_point = code_point << 6 | (byte & 0x3f);
  }
  const char32_t least_for_length = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  return code_point >= least_for_length && IsPrintable(code_point) ? length : 0;
}

// Counts insertions, deletions, replacements and swaps of neighbours.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> two_above(to.size() + 1);
  std::vector<size_t> above(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replace = above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({replace, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string ToLowerAscii(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::optional<uint64_t> ParseUnsigned(std::string_view digits) {
  uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const std::from_chars_result parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

std::string EscapeForTerminal(std::string_view bytes) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string text;
  while (!bytes.empty()) {
    const size_t length = PrintableLength(bytes);
    const auto first = static_cast<unsigned char>(bytes.front());
    if (length == 0) {
      text += {'\\', 'x', kHexDigits[first >> 4], kHexDigits[first & 0xf]};
    } else {
      if (first == '\\') text += '\\';
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string Quote(std::string_view bytes) {
  return std::string("'").append(EscapeForTerminal(bytes)).append("'");
}

std::string_view NearestWord(std::string_view word, std::span<const std::string_view> words) {
  constexpr size_t kMostBytesCompared = 256;
  const std::string typed = ToLowerAscii(word.substr(0, kMostBytesCompared));
  std::string_view nearest;
  size_t least_cost = SIZE_MAX;
  for (const std::string_view candidate : words) {
    const std::string lower = ToLowerAscii(candidate);
    // A whole part of a longer word, as "budget" is of "write_budget", counts as an edit and a
    // half.
    const bool part = typed.size() >= 3 && lower.find(typed) != std::string::npos;
    const size_t cost = std::min(2 * EditDistance(typed, lower), part ? 3 : SIZE_MAX);
    if (cost < least_cost) {
      least_cost = cost;
      nearest = candidate;
    }
  }
  return nearest;
}

Status UnknownWord(std::string_view kind, std::string_view word,
                   std::span<const std::string_view> words) {
  constexpr size_t kMostWordsListed = 10;
  std::string message = "unknown " + std::string(kind) + " " + Quote(word);
  if (!words.empty()) message += "; did you mean " + Quote(NearestWord(word, words)) + "?";
  if (words.size() > 1 && words.size() <= kMostWordsListed) {
    std::string_view separator = " The choices are ";
    for (const std::string_view choice : words) {
      message.append(separator).append(EscapeForTerminal(choice));
      separator = ", ";
    }
  }
  return InvalidArgument(std::move(message));
}

}  // namespace warmstone
