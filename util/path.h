#pragma once

#include <string>
#include <string_view>

namespace warmstone {

// The same for every spelling of one path, whether or not it exists yet: absolute, with no links
// and no slash at its end. A path that cannot be looked at comes back as it is.
std::string CanonicalPath(const std::string& path);

// Whether `path`, which is canonical, is `directory` or lies beneath it.
bool IsWithin(const std::string& path, const std::string& directory);

// What comes before and after the last slash.
std::string ParentOf(std::string_view path);
std::string LeafOf(std::string_view path);

}  // namespace warmstone
