// Preloaded into a program, counts its reads of table files from outside and prints the count when
// it exits.

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <string>
#include <string_view>

namespace {

std::atomic<long> table_reads = 0;

[[gnu::destructor]] void Report() {
  std::fprintf(stderr, "table reads: %ld\n", table_reads.load());
}

}  // namespace

// Named for the linker alone, because the C library's headers may define pread() inline.
extern "C" ssize_t CountedRead(int file, void* out, size_t size, off_t offset) __asm__("pread");
extern "C" ssize_t CountedRead64(int file, void* out, size_t size, off_t offset) __asm__("pread64");

ssize_t CountedRead(int file, void* out, size_t size, off_t offset) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(file);
  if (::readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
      std::string_view(path.data()).ends_with(".sst")) {
    ++table_reads;
  }
  return ::syscall(SYS_pread64, file, out, size, offset);
}

ssize_t CountedRead64(int file, void* out, size_t size, off_t offset) {
  return CountedRead(file, out, size, offset);
}
