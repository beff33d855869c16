#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "warmstone/status.h"

namespace warmstone {

struct FlagAssignment {
  std::string name;    // Of a known flag.
  std::string value;   // Not checked yet.
  std::string origin;  // "FILE:LINE: " if it came from a flag file, and otherwise empty.
};

struct PlainArguments {
  std::vector<FlagAssignment> assignments;
  std::vector<std::string> operands;
};

// Reduces every spelling that gflags knows to a name and a value. It expands --flagfile in place,
// and fails on an unknown flag unless --undefok lists it.
Result<PlainArguments> RewriteGflagsSpellings(std::span<const std::string> arguments,
                                              std::span<const Flag> flags);

}  // namespace warmstone
