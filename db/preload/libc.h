#pragma once

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cstddef>

namespace warmstone::libc {

// A function as the program would have found it without us: in the next preloaded library, or in
// the C library. Other libraries' initialisers call it before ours have run.
template <typename Signature>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Signature* Find() {
    Signature* function = known();
    if (function != nullptr) [[likely]] {
      return function;
    }
    function = reinterpret_cast<Signature*>(::dlsym(RTLD_NEXT, name_));
    function_.store(function, std::memory_order_relaxed);
    return function;
  }
  // Null until it has been found.
  Signature* known() const { return function_.load(std::memory_order_relaxed); }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    return Find()(arguments...);
  }

 private:
  const char* const name_;
  std::atomic<Signature*> function_ = nullptr;
};

static_assert(sizeof(off_t) == 8 && sizeof(long) == 8, "each call's variant *64 must be the same");

inline constinit Next<int(const char*, int, ...)> open("open");
inline constinit Next<int(const char*, int, ...)> open64("open64");
inline constinit Next<ssize_t(int, void*, size_t, off_t)> pread("pread");
inline constinit Next<ssize_t(int, void*, size_t, off_t)> pread64("pread64");
inline constinit Next<ssize_t(int, off_t, size_t)> readahead("readahead");
inline constinit Next<void*(void*, size_t, int, int, int, off_t)> mmap("mmap");
inline constinit Next<void*(void*, size_t, int, int, int, off_t)> mmap64("mmap64");
inline constinit Next<int(int)> close("close");
inline constinit Next<int(unsigned, unsigned, int)> close_range("close_range");
inline constinit Next<void(int)> closefrom("closefrom");
inline constinit Next<int(const char*)> unlink("unlink");
inline constinit Next<int(const char*, const char*)> rename("rename");

}  // namespace warmstone::libc
