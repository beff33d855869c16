#include "bench/dss/date.h"

#include <fmt/format.h>

namespace warmstone::tpch {

std::string Date::ToString() const {
  return fmt::format("{:04}-{:02}-{:02}", year(), month(), day());
}

}  // namespace warmstone::tpch
