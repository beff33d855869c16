// Text that people type and read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

// Without the ASCII white space at both ends.
std::string_view Trim(std::string_view text);

// The pieces between separators, empty ones included: there is always at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string ToLowerAscii(std::string_view text);

// Decimal digits and nothing else; none if there is anything else or the number overflows.
std::optional<uint64_t> ParseUnsigned(std::string_view digits);

// Safe to print on one line of a terminal. UTF-8 text stays as it is; control characters, marks
// that reorder text and invalid bytes become \xNN, and a backslash is doubled.
std::string EscapeForTerminal(std::string_view bytes);

// Escaped and in single quotes, for naming a user's input in a message.
std::string Quote(std::string_view bytes);

// The word that takes the fewest edits to reach from `word`, ignoring case. Empty if `words` is.
std::string_view NearestWord(std::string_view word, std::span<const std::string_view> words);

// kInvalidArgument, such as: unknown mode 'blokcs'; did you mean 'blocks'? A short list of `words`
// is also given in full.
Status UnknownWord(std::string_view kind, std::string_view word,
                   std::span<const std::string_view> words);

}  // namespace warmstone
