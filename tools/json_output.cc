#include "tools/json_output.h"

#include <nlohmann/json.hpp>

#include "cli/console.h"

namespace warmstone {

void PrintJson(const Json& facts) {
  PrintOut(facts.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

}  // namespace warmstone
