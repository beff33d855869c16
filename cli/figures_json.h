// Statistics and advice as JSON: what the tool prints, and what Python gets as dictionaries.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "warmstone/advice.h"
#include "warmstone/statistics.h"

namespace warmstone {

using Json = nlohmann::ordered_json;

// Indented ASCII. Names and paths need not be UTF-8: a byte that is not becomes U+FFFD.
std::string JsonText(const Json& facts);

// With `endurance_bytes`, each flash device also gets the life that this rating implies.
Json StatisticsJson(const Statistics& all, uint64_t endurance_bytes = 0);
Json DevicesJson(const Statistics& all, uint64_t endurance_bytes);
Json AdviceJson(const Advice& advice);

double BytesPerDay(const FlashDeviceStatistics& device);
std::string_view WordFor(TableAction action);

}  // namespace warmstone
