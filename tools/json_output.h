#pragma once

#include <nlohmann/json_fwd.hpp>

namespace warmstone {

using Json = nlohmann::ordered_json;

// To the standard output, as indented ASCII. Names and paths need not be UTF-8: a byte that is not
// becomes U+FFFD.
void PrintJson(const Json& facts);

}  // namespace warmstone
