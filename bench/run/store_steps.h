#pragma once

#include <functional>
#include <memory>
#include <string>

#include "bench/run/step.h"
#include "warmstone/store.h"

namespace warmstone {

// The steps that act on the whole store, whatever it holds.
std::unique_ptr<Family> NewStoreFamily();

// As Store::Compact(), but it gives up when the user interrupts.
Status CompactUntilInterrupted(Store& store);

// A workload of one operation, such as a compaction.
Workload Once(std::string kind, std::function<Status()> action);

}  // namespace warmstone
