#pragma once

#include <string>

namespace warmstone {

// The same for every spelling of one path, whether or not it exists yet: absolute, with no links
// and no slash at its end. A path that cannot be looked at comes back as it is.
std::string CanonicalPath(const std::string& path);

}  // namespace warmstone
