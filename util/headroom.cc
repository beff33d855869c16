#include "util/headroom.h"

#include <sys/mman.h>

#include <atomic>

#include "util/guard.h"

namespace warmstone {
namespace {

constinit std::atomic<bool> was_short_of_memory = false;

}  // namespace

Status CheckHeadroom(size_t bytes) {
  constexpr size_t kSpareBytes = size_t{16} << 20;
  // Not malloc(), which tunes itself for good by the largest block that is freed.
  void* const room = ::mmap(nullptr, bytes + kSpareBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool is_short = room == MAP_FAILED;
  if (was_short_of_memory != is_short) was_short_of_memory = is_short;
  if (is_short) return OutOfMemory();
  ::munmap(room, bytes + kSpareBytes);
  return {};
}

Status SampleHeadroom(size_t bytes) {
  constexpr size_t kBytesPerLook = size_t{64} << 10;
  static constinit thread_local size_t bytes_since_look = 0;
  bytes_since_look += bytes;
  if (bytes_since_look < kBytesPerLook && !was_short_of_memory) return {};
  bytes_since_look = 0;
  return CheckHeadroom(bytes);
}

}  // namespace warmstone
