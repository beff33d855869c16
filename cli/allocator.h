#pragma once

#include <malloc.h>

#include <cstdint>

namespace warmstone {

// Once it has freed one large buffer, glibc keeps many MiB for each thread, which no limit on the
// store's memory can reach. Fixing its threshold at the usual first value stops that. Under
// a small limit the threads also share one arena, so that each can use what another has freed.
inline void KeepAllocatorWithin([[maybe_unused]] uint64_t memory_bytes) {
#ifdef __GLIBC__
  if (memory_bytes > 0) ::mallopt(M_MMAP_THRESHOLD, 128 << 10);
  if (memory_bytes > 0 && memory_bytes < 256 << 20) ::mallopt(M_ARENA_MAX, 1);
#endif
}

}  // namespace warmstone
