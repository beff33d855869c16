// All that the library exports: the C library's calls by which RocksDB reaches its table files.
//
// A call about anything else costs a test of one bit, or a look at the end of a name. It takes no
// lock, allocates nothing and has no destructor to run, so it stays safe in a signal handler, in
// a forked child and in a thread that is cancelled.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <utility>

#include "db/preload/host_calls.h"
#include "db/preload/libc.h"
#include "db/preload/watched_descriptors.h"
#include "device/held_descriptor.h"

namespace warmstone {
namespace {

template <typename Next>
int OpenThrough(Next& next, const char* path, int flags, va_list rest) {
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const int descriptor = next(path, flags, has_mode ? va_arg(rest, mode_t) : 0);
  if (descriptor >= 0) host_calls::Opened(descriptor, path, flags);
  return descriptor;
}

template <typename Next>
ssize_t ReadThrough(Next& next, int descriptor, void* into, size_t bytes, off_t offset) {
  if (WatchedDescriptors::MayHave(descriptor) && offset >= 0) [[unlikely]] {
    const std::span out(static_cast<char*>(into), bytes);
    if (const auto served = host_calls::Read(descriptor, offset, out)) return *served;
  }
  return next(descriptor, into, bytes, offset);
}

// An allocator maps memory before anything can be looked up, since looking up may allocate.
template <typename Next>
void* MapThrough(Next& next, void* at, size_t bytes, int access, int flags, int descriptor,
                 off_t offset) {
  if (WatchedDescriptors::MayHave(descriptor)) host_calls::Mapping(descriptor);
  if (const auto map = next.known()) return map(at, bytes, access, flags, descriptor, offset);
  return reinterpret_cast<void*>(
      ::syscall(SYS_mmap, at, bytes, long{access}, long{flags}, long{descriptor}, offset));
}

// Now, because looking up takes a lock, which a signal handler or a forked child may find held.
[[gnu::constructor(101)]] void FindNextFunctions() {
  const auto find = [](auto&... functions) { (functions.Find(), ...); };
  find(libc::open, libc::open64, libc::pread, libc::pread64, libc::readahead, libc::mmap,
       libc::mmap64, libc::close, libc::close_range, libc::closefrom, libc::unlink, libc::rename);
}

}  // namespace

// By assembler names, since the headers declare some of these inline, and others only of late.
#pragma GCC visibility push(default)
namespace interposed {
int Open(const char* path, int flags, ...) asm("open");
int Open64(const char* path, int flags, ...) asm("open64");
ssize_t Read(int descriptor, void* into, size_t bytes, off_t offset) asm("pread");
ssize_t Read64(int descriptor, void* into, size_t bytes, off_t offset) asm("pread64");
ssize_t ReadAhead(int descriptor, off_t offset, size_t bytes) asm("readahead");
void* Map(void* at, size_t bytes, int access, int flags, int descriptor, off_t offset) asm("mmap");
void* Map64(void* at, size_t bytes, int access, int flags, int descriptor,
            off_t offset) asm("mmap64");
int Close(int descriptor) asm("close");
#if __GLIBC_PREREQ(2, 34)  // A program may look for these, and must not find what has no next.
int CloseRange(unsigned first, unsigned last, int flags) asm("close_range");
void CloseFrom(int first) asm("closefrom");
#endif
int Unlink(const char* path) asm("unlink");
int Rename(const char* from, const char* to) asm("rename");
}  // namespace interposed
#pragma GCC visibility pop

int interposed::Open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int descriptor = OpenThrough(libc::open, path, flags, rest);
  va_end(rest);
  return descriptor;
}

int interposed::Open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int descriptor = OpenThrough(libc::open64, path, flags, rest);
  va_end(rest);
  return descriptor;
}

ssize_t interposed::Read(int descriptor, void* into, size_t bytes, off_t offset) {
  return ReadThrough(libc::pread, descriptor, into, bytes, offset);
}

ssize_t interposed::Read64(int descriptor, void* into, size_t bytes, off_t offset) {
  return ReadThrough(libc::pread64, descriptor, into, bytes, offset);
}

ssize_t interposed::ReadAhead(int descriptor, off_t offset, size_t bytes) {
  const bool taken = WatchedDescriptors::MayHave(descriptor) && offset >= 0 &&
                     host_calls::TakeHint(descriptor, offset, bytes);
  return taken ? 0 : libc::readahead(descriptor, offset, bytes);
}

void* interposed::Map(void* at, size_t bytes, int access, int flags, int descriptor, off_t offset) {
  return MapThrough(libc::mmap, at, bytes, access, flags, descriptor, offset);
}

void* interposed::Map64(void* at, size_t bytes, int access, int flags, int descriptor,
                        off_t offset) {
  return MapThrough(libc::mmap64, at, bytes, access, flags, descriptor, offset);
}

// To the three calls that close, the flash's descriptors are not open.
int interposed::Close(int descriptor) {
  if (descriptor >= 0 && HeldDescriptor::Lowest(descriptor, descriptor)) {
    errno = EBADF;
    return -1;
  }
  if (WatchedDescriptors::MayHave(descriptor)) host_calls::Closing(descriptor, descriptor);
  return libc::close(descriptor);
}

#if __GLIBC_PREREQ(2, 34)
int interposed::CloseRange(unsigned first, unsigned last, int flags) {
  constexpr int kOnlyAtExec = 1 << 2;  // CLOSE_RANGE_CLOEXEC, which older headers lack.
  if ((flags & kOnlyAtExec) != 0 || first > last) return libc::close_range(first, last, flags);
  host_calls::Closing(first, last);
  while (const std::optional<unsigned> held = HeldDescriptor::Lowest(first, last)) {
    if (*held > first && libc::close_range(first, *held - 1, flags) != 0) return -1;
    if (*held == last) return 0;
    first = *held + 1;
  }
  return libc::close_range(first, last, flags);
}

void interposed::CloseFrom(int first) {
  first = std::max(first, 0);
  host_calls::Closing(first, UINT_MAX);
  for (; const auto held = HeldDescriptor::Lowest(first, UINT_MAX); ++first) {
    for (; std::cmp_less(first, *held); ++first) libc::close(first);
  }
  libc::closefrom(first);
}
#endif

int interposed::Unlink(const char* path) { return host_calls::Move(path, nullptr); }

int interposed::Rename(const char* from, const char* to) {
  return to != nullptr ? host_calls::Move(from, to) : libc::rename(from, to);
}

}  // namespace warmstone
