#pragma once

#include <span>

#include "db/advisor/forecaster.h"
#include "db/advisor/sample.h"
#include "warmstone/advice.h"
#include "warmstone/status.h"

namespace warmstone {

// Fails with kInvalidArgument.
Status CheckAdviceOptions(const AdviceOptions& options);

// As Store::Advise(), for a database that now has `tables`.
Result<Advice> AdviseFrom(const Sample& sample, std::span<const TableFacts> tables,
                          const AdviceOptions& options);

}  // namespace warmstone
