// The random key under which a store's rows go to flash. It never leaves the store's directory.
#pragma once

#include <string>

#include "db/store/metadata/directory.h"

namespace warmstone {

// Fails if the file is missing or damaged. Only cached rows depend on it, so it can be replaced.
Result<std::string> ReadFlashKey(const Directory& home);
Status WriteFlashKey(const Directory& home, const std::string& key);

}  // namespace warmstone
