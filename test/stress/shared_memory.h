#pragma once

#include <sys/mman.h>

#include <memory>
#include <new>
#include <utility>

namespace warmstone::stress {

template <typename T>
struct Unmap {
  void operator()(T* object) const { ::munmap(object, sizeof(T)); }
};

// An object that this process shares with those it forks. Its destructor never runs.
template <typename T>
using SharedMemory = std::unique_ptr<T, Unmap<T>>;

template <typename T, typename... Arguments>
SharedMemory<T> MakeSharedMemory(Arguments&&... arguments) {
  void* const memory =
      ::mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return SharedMemory<T>(new (memory) T(std::forward<Arguments>(arguments)...));
}

}  // namespace warmstone::stress
