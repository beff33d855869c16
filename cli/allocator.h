#pragma once

#include <malloc.h>

#include <cstdint>

namespace warmstone {

// Once it has freed one large buffer, glibc keeps many MiB for each thread, which no limit on the
// store's memory can reach. Fixing its threshold at the usual first value stops that.
inline void KeepAllocatorWithin([[maybe_unused]] uint64_t memory_bytes) {
#ifdef __GLIBC__
  if (memory_bytes > 0) ::mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

}  // namespace warmstone
