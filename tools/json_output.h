#pragma once

#include "cli/console.h"
#include "cli/figures_json.h"

namespace warmstone {

inline void PrintJson(const Json& facts) { PrintOut(JsonText(facts) + "\n"); }

}  // namespace warmstone
