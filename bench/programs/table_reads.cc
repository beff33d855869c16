// Preloaded into a program, behind Warmstone's library, this counts the reads that reach table and
// blob files. Build it with: c++ -shared -fPIC -O2 table_reads.cc -o libtable_reads.so
//
//   TABLE_READS_FILE      Gets two native uint64, reads and then bytes, which outlast kill -9.
//                         Processes may share it. It is created if it is missing.
//   TABLE_READS_DELAY_US  Delays each of those reads, as an emulated disk with no queue.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

struct Counts {
  uint64_t reads;
  uint64_t bytes;
};

Counts* counts = nullptr;
long delay_us = 0;

// By system calls, since the library in front may not be ready for open() and close().
Counts* MapCounts(const char* path) {
  const long file = ::syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  long address = -1;
  if (file >= 0 && ::syscall(SYS_ftruncate, file, sizeof(Counts)) == 0) {
    address =
        ::syscall(SYS_mmap, nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L);
  }
  if (address == -1) {  // Going on would report that there were no reads.
    std::fprintf(stderr, "table_reads: %s: %s\n", path, std::strerror(errno));
    ::_exit(1);
  }
  ::syscall(SYS_close, file);
  return reinterpret_cast<Counts*>(address);
}

[[gnu::constructor]] void Start() {
  if (const char* path = std::getenv("TABLE_READS_FILE")) counts = MapCounts(path);
  if (const char* delay = std::getenv("TABLE_READS_DELAY_US")) delay_us = std::atol(delay);
}

// Asks the kernel each time, and so does not depend on who opened the file, or how.
bool IsTable(int file) {
  char link[32];
  char path[PATH_MAX];
  std::snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  const ssize_t length = ::readlink(link, path, sizeof(path) - 1);
  if (length < 0) return false;
  path[length] = '\0';
  char* const extension = std::strrchr(path, '.');
  if (extension == nullptr) return false;
  if (char* const mark = std::strstr(extension, " (deleted)")) *mark = '\0';
  return std::strcmp(extension, ".sst") == 0 || std::strcmp(extension, ".blob") == 0;
}

void CountAndDelay(size_t bytes) {
  if (counts != nullptr) {
    __atomic_fetch_add(&counts->reads, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&counts->bytes, bytes, __ATOMIC_RELAXED);
  }
  if (delay_us <= 0) return;
  timespec left = {delay_us / 1000000, delay_us % 1000000 * 1000};
  while (::nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

}  // namespace

// Named for the linker alone, because the C library's headers may define pread() inline.
extern "C" ssize_t CountedRead(int file, void* out, size_t size, off_t offset) __asm__("pread");
extern "C" ssize_t CountedRead64(int file, void* out, size_t size, off_t offset) __asm__("pread64");

ssize_t CountedRead(int file, void* out, size_t size, off_t offset) {
  const ssize_t bytes = ::syscall(SYS_pread64, file, out, size, offset);
  const int error = errno;
  if (bytes >= 0 && IsTable(file)) CountAndDelay(static_cast<size_t>(bytes));
  errno = error;
  return bytes;
}

ssize_t CountedRead64(int file, void* out, size_t size, off_t offset) {
  return CountedRead(file, out, size, offset);
}
