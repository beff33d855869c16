#pragma once

#include <cstddef>

#include "bench/dss/operators/function_ref.h"
#include "warmstone/status.h"

namespace warmstone::tpch {

// Calls `work` for each worker in [0, count), all at once, and returns the first one's failure.
Status InParallel(size_t count, FunctionRef<Status(size_t worker)> work);

// Fails once the user has interrupted.
Status CheckNotInterrupted();

}  // namespace warmstone::tpch
