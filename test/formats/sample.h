// What every archived store holds. The archives depend on it, so it never changes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "util/hash.h"
#include "warmstone/options.h"

namespace warmstone::sample {

inline constexpr ExpiryTime kLastingUntil{std::chrono::seconds(8'000'000'000)};

struct TableSpec {
  std::string_view name;
  CachePolicy policy;
};

inline constexpr std::array<TableSpec, 4> kTables = {{{"default", CachePolicy::kDefault},
                                                      {"kept", CachePolicy::kKeep},
                                                      {"uncached", CachePolicy::kNone},
                                                      {"odd name\n%\xff", CachePolicy::kKeep}}};
inline constexpr std::string_view kPlacedTable = "kept";

// The keys are in table files. The first few were then changed, which only the log holds.
inline constexpr int kKeys = 120;
inline constexpr int kOverwrittenEnd = 4;
inline constexpr int kDeletedEnd = 8;
inline constexpr int kRangeDeletedEnd = 20;
// Gets put the rows below this on flash. The others came there only within their blocks.
inline constexpr int kRowsEnd = 60;

inline std::string Key(int number) { return "key" + std::to_string(1000 + number); }

// Every other one is long and compresses well.
inline std::string FirstValue(std::string_view table, int number) {
  return std::string(table) + "/" + std::to_string(Mix64(number)) +
         std::string(number % 2 == 0 ? 0 : 300, '.');
}

inline std::optional<std::string> FinalValue(std::string_view table, int number) {
  if (number < kOverwrittenEnd) return "new " + FirstValue(table, number);
  if (number < kRangeDeletedEnd) return std::nullopt;
  return FirstValue(table, number);
}

inline constexpr TableFormat kMailFormat{4 * kKiB, Compression::kNone, 4};
inline std::string LargeValue(char filler) { return std::string(20 * kKiB, filler); }

inline Options OptionsFor(const std::string& directory) {
  Options options;
  options.dram_cache_bytes = 0;
  options.block_bytes = kKiB;
  options.flash = {.devices = {{directory + "/flash", 4 * kMiB}},
                   .admission = Admission::kAll,
                   .scans = ScanPolicy::kAlways,
                   .required = true};
  return options;
}

}  // namespace warmstone::sample
