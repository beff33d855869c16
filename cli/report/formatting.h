// Figures and users' text, as every kind of report writes them.
#pragma once

#include <cstddef>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

// Three significant digits, or all of the whole part: "0.0314", "3.14", "31,416".
std::string FormatNumber(double value);
// The same without zeros at the end of a fraction, for a figure that was given and not measured.
std::string FormatGiven(double value);
// Such as "85.0 us" or "1.20 ms".
std::string FormatLatency(double microseconds);
// Such as "2024-03-01 12:30 UTC".
std::string FormatUtcTime(std::time_t time);

// Any bytes as the text of an HTML or SVG element, or of an attribute in quotes.
std::string EscapeMarkup(std::string_view bytes);

// The characters in UTF-8 `text`.
size_t CountCharacters(std::string_view text);
// Breaks at spaces. Only a single word makes a line longer than `most_characters`.
std::vector<std::string> WrapText(std::string_view text, size_t most_characters);

}  // namespace warmstone
