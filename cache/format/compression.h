// One value at a time through zstd, with no dictionary. Safe from many threads.
#pragma once

#include <string>
#include <string_view>

namespace warmstone {

// False, with `compressed` unspecified, unless that saves a sixteenth or more.
bool CompressValue(std::string_view value, std::string& compressed);
// False if `compressed` is not what CompressValue() makes. It may lie within `value`.
bool DecompressValue(std::string_view compressed, std::string& value);

}  // namespace warmstone
