// Times and lifetimes as text.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone {

// "never", or as in RFC 3339, such as "2040-01-31T12:00:00.25Z".
std::string FormatExpiry(ExpiryTime time);
// The same, in any case and zone, and with a space for the T. One past the year 2262 is never.
Result<ExpiryTime> ParseExpiry(std::string_view text);

// "never", or a number and a unit, such as "90s", "30m", "12h" or "7d".
std::string FormatLifetime(std::chrono::seconds lifetime);
Result<std::chrono::seconds> ParseLifetime(std::string_view text);

}  // namespace warmstone
