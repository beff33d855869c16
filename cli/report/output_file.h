// Files that reports are written to. Errors name the path.
#pragma once

#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

// Fails if a file could not be written at `path`. Creates nothing.
Status CheckWritable(const std::string& path);

Status ReplaceFile(const std::string& path, std::string_view contents);
Status AppendToFile(const std::string& path, std::string_view contents);

}  // namespace warmstone
