// The preloaded library has no caller to return a status to, and so tells the standard error.
#pragma once

#include <string_view>

namespace warmstone {

// One line. It is dropped where it could block or kill the program, or land in one of its data
// files. Safe from many threads.
void Notify(std::string_view message);

}  // namespace warmstone
