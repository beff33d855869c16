#pragma once

#include <memory>

#include "bench/run/step.h"

namespace warmstone {

// db_bench's key-value steps, YCSB, and the replay of a trace.
std::unique_ptr<Family> NewKvFamily();

}  // namespace warmstone
