#pragma once

#include <string>

#include "bench/report/results.h"

namespace warmstone {

// {"setup": {...}, "results": [...]}, as docs/reports.md describes it.
std::string FormatJson(const Results& results);

}  // namespace warmstone
