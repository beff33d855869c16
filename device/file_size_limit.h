#pragma once

#include <cstdint>
#include <string>

#include "warmstone/status.h"

namespace warmstone {

// Fails with kIoError if the process's limit on file size forbids the file `path` to be written or
// reserved up to `end_bytes`. Trying would raise SIGXFSZ, which kills a host that does not expect
// it, even where the file is that long already. The limit can change, so ask before each write.
Status CheckFileSizeLimit(const std::string& path, uint64_t end_bytes);

}  // namespace warmstone
