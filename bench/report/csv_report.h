#pragma once

#include <string>

#include "bench/report/results.h"

namespace warmstone {

// RFC 4180 with LF line ends: a header, and a line for each result.
std::string FormatCsv(const Results& results);

}  // namespace warmstone
