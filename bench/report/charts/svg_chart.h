#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "bench/report/charts/plot.h"

namespace warmstone {

// One <svg> element that needs nothing from a page around it, so it is a file's contents too.
std::string FormatSvg(const Plot& plot);

// Such as "#0072b2". Readers who are colour-blind can tell the first eight apart.
std::string_view ColourOfSide(size_t side);

}  // namespace warmstone
