#pragma once

#include <string>

#include "bench/report/results.h"

namespace warmstone {

// One page with its styles and charts inside. It has no script, and fetches nothing.
std::string FormatHtml(const Results& results);

}  // namespace warmstone
