#pragma once

#include <string>

#include "bench/report/results.h"

namespace warmstone {

// {"setup": {...}, "results": [...]}, as docs/benchmark.md describes it.
std::string FormatJson(const Results& results);

}  // namespace warmstone
