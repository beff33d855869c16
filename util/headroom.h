#pragma once

#include <cstddef>

#include "warmstone/status.h"

namespace warmstone {

// For code that cannot survive a failed allocation. These reserve nothing, so they make such a
// failure rare and not impossible. Safe from many threads.

// Fails unless the process can allocate `bytes` and 16 MiB more.
Status CheckHeadroom(size_t bytes = 0);
// The same for a hot path: it looks only once in 64 KiB of a thread's requests.
Status SampleHeadroom(size_t bytes);

}  // namespace warmstone
