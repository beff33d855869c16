#pragma once

#include <cstddef>

#include "warmstone/status.h"

namespace warmstone {

// For code that cannot survive a lack of memory or of threads. These reserve nothing, so they make
// such a failure rare and not impossible. Safe from many threads.

// Whether a limit of the process's, or strict overcommit, has the kernel refuse memory. Otherwise
// it grants any sensible request, and kills when it runs out.
bool AllocationsCanFail();
// Where they can, fails unless the process can allocate `bytes` and 16 MiB more.
Status CheckHeadroom(size_t bytes = 0);
// The same for a hot path: it looks only once in 64 KiB of a thread's requests.
Status SampleHeadroom(size_t bytes);
// Fails unless the process can run that many more threads at once.
Status CheckRoomForThreads(size_t count);

}  // namespace warmstone
