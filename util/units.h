// Amounts of bytes as people write them, always in powers of 1,024.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

// Reads "64M", "64MB", "64MiB", "64 mb", "1.5G" or "67108864", with K, M, G, T or P, rounding down
// to whole bytes. Anything else, negative or overflowing is kInvalidArgument.
Result<uint64_t> ParseSize(std::string_view text);

// Such as "512 B", "64 MiB" or "1.52 GiB": rounded, for people.
std::string FormatSize(uint64_t bytes);

// `unit` times a number such as "3" or "0.25", rounded down; none if `decimal` is no such number or
// the product overflows.
std::optional<uint64_t> MultiplyByDecimal(uint64_t unit, std::string_view decimal);

}  // namespace warmstone
