// Usage: pass_through FILE
//
// Under `warmstone run`, times 4 KiB reads of a file that is no table, from the page cache: by the
// C library's pread() and by the preloaded one. Prints the nanoseconds of each, and their ratio.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using Pread = ssize_t (*)(int, void*, size_t, off_t);

double NanosecondsPerRead(Pread read, int file) {
  constexpr int kReads = 500;
  alignas(4096) static std::array<char, 4096> block;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kReads; ++i) {
    if (read(file, block.data(), block.size(), 0) != std::ssize(block)) std::abort();
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / kReads;
}

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

int main(int count, char** arguments) {
  const auto plain = reinterpret_cast<Pread>(::dlsym(::dlopen("libc.so.6", RTLD_LAZY), "pread64"));
  const auto preloaded = reinterpret_cast<Pread>(::dlsym(RTLD_DEFAULT, "pread64"));
  const int file = count == 2 ? ::open(arguments[1], O_RDONLY) : -1;
  if (file < 0 || plain == preloaded) {
    std::fputs("Usage: warmstone run ... -- pass_through FILE\n", stderr);
    return 2;
  }
  // Short turns, so that whatever else the machine does falls on both alike.
  std::vector<double> without, with, ratios;
  for (int turn = 0; turn < 2000; ++turn) {
    without.push_back(NanosecondsPerRead(plain, file));
    with.push_back(NanosecondsPerRead(preloaded, file));
    ratios.push_back(with.back() / without.back());
  }
  std::printf("%f %f %f\n", Median(without), Median(with), Median(ratios));
}
