#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warmstone {

// One more metric for the text of FormatPrometheus(), whose `database` this is.
std::string FormatPrometheusGauge(const std::string& name, std::string_view help,
                                  std::string_view database, uint64_t value);

}  // namespace warmstone
