// The output of `warmstone report`: where the time went, and which tables are read the most.
#pragma once

#include <string>

#include "tools/stats/observation.h"

namespace warmstone {

std::string WaitReportText(const Observation& observation);
std::string WaitReportHtml(const Observation& observation);
Json WaitReportJson(const Observation& observation);

}  // namespace warmstone
