#include "util/headroom.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "util/errors.h"
#include "util/guard.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {
namespace {

constinit std::atomic<bool> was_short_of_memory = false;

// Without a stream, which would allocate.
bool OvercommitIsStrict() {
  const int file = ::open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char mode = 0;
  const bool is_strict = ::read(file, &mode, 1) == 1 && mode == '2';
  ::close(file);
  return is_strict;
}

bool HasLimitOn(int resource) {
  rlimit limit{};
  return ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

// Not malloc(), which tunes itself for good by the largest block that is freed.
bool CanMap(size_t bytes) {
  void* const room =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return false;
  ::munmap(room, bytes);
  return true;
}

}  // namespace

bool AllocationsCanFail() {
  static const bool overcommit_is_strict = OvercommitIsStrict();
  return overcommit_is_strict || HasLimitOn(RLIMIT_AS) || HasLimitOn(RLIMIT_DATA);
}

Status CheckHeadroom(size_t bytes) {
  constexpr size_t kSpareBytes = size_t{16} << 20;
  // Mapping holds up every page fault of the process, and after mlockall() takes milliseconds.
  const bool is_short = AllocationsCanFail() && !CanMap(bytes + kSpareBytes);
  if (was_short_of_memory != is_short) was_short_of_memory = is_short;
  return is_short ? OutOfMemory() : Status();
}

Status SampleHeadroom(size_t bytes) {
  constexpr size_t kBytesPerLook = size_t{64} << 10;
  static constinit thread_local size_t bytes_since_look = 0;
  bytes_since_look += bytes;
  if (bytes_since_look < kBytesPerLook && !was_short_of_memory) return {};
  bytes_since_look = 0;
  return CheckHeadroom(bytes);
}

Status CheckRoomForThreads(size_t count) {
  std::vector<std::thread> threads;
  Mutex starting;
  Status status = Contained([&]() -> Status {
    const MutexLock until_all_run(starting);
    while (threads.size() < count) {
      WARMSTONE_RETURN_IF_ERROR(StartThread(threads.emplace_back(), "warmstone:trial",
                                            [&] { const MutexLock wait(starting); }));
    }
    return {};
  });
  for (std::thread& thread : threads) {
    if (thread.joinable()) thread.join();
  }
  return status;
}

}  // namespace warmstone
