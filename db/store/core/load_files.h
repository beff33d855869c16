#pragma once

#include <map>
#include <string>
#include <vector>

#include "db/rocks/workarounds/held_ends.h"

namespace warmstone::internal {

// The finished table files of a bulk load, in key order. They are drafts, which the next open
// deletes, until the store ingests them.
struct LoadFiles {
  std::vector<std::string> paths;
  std::vector<std::string> begun_in;     // For each, as DirectoryOf() gives it.
  std::map<std::string, FileEnds> ends;  // By path.
  std::string first_key;
  std::string last_key;
};

}  // namespace warmstone::internal
