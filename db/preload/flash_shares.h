#pragma once

#include <string>

#include "db/tier/cache_stack.h"

namespace warmstone {

// The caches of this process, as the variables of settings.h had them when it started. It takes a
// free share of the flash, if it can the one that last served `directory`. Whatever is wrong is
// told, and leaves the process without flash.
CacheStack OpenCachesFromEnvironment(const std::string& directory);

}  // namespace warmstone
