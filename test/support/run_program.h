#pragma once

#include <string>
#include <vector>

namespace warmstone {

struct ProgramResult {
  int exit_status = 0;  // As a shell gives it: 128 + N after signal N, 127 for no such program.
  std::string out;
  std::string err;
};

// Runs command[0], looked up in $PATH unless it has a slash, with no shell and an empty standard
// input, and waits for it.
ProgramResult RunProgram(std::vector<std::string> command);

}  // namespace warmstone
