#pragma once

#include <string>

#include "db/tier/cache_stack.h"

namespace warmstone {

// The caches of this process, as the variables of settings.h had them when it started. It takes a
// free share of the flash, if it can the one that last served `directory`. It waits for that one
// if it `holds_lock` of the database. Whatever is wrong is told, and leaves it without flash.
CacheStack OpenCachesFromEnvironment(const std::string& directory, bool holds_lock);

}  // namespace warmstone
