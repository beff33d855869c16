// Nothing in a blob file tells it from another, and a stranger may know all its contents. So it is
// given random bytes, in an extended attribute, which go when the file does.
#pragma once

#include <string>

namespace warmstone {

// Unique to the file and its present contents, and not to be guessed. Where the file has no such
// attribute and cannot get one, or `may_give` is false, it differs at every call.
std::string NameOfBlobFile(const std::string& path, bool may_give);

}  // namespace warmstone
