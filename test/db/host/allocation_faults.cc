#include "test/db/host/allocation_faults.h"

#include <sys/prctl.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string_view>

namespace warmstone {
namespace {

constinit std::atomic<size_t> failing_from_bytes = SIZE_MAX;
constinit std::atomic<int> background_calls_left = 0;  // With the one that fails.

bool IsBackgroundThread() {
  std::array<char, 16> name{};
  ::prctl(PR_GET_NAME, name.data());
  return std::string_view(name.data()).starts_with("rocksdb:");
}

void* AllocateUnlessFailing(size_t bytes) {
  if (background_calls_left > 0 && IsBackgroundThread() && --background_calls_left == 0) {
    return nullptr;
  }
  return bytes < failing_from_bytes ? std::malloc(bytes) : nullptr;
}

}  // namespace

FailingAllocations::FailingAllocations(size_t from_bytes) { failing_from_bytes = from_bytes; }
FailingAllocations::~FailingAllocations() { failing_from_bytes = SIZE_MAX; }

void FailBackgroundAllocation(int calls_before) { background_calls_left = calls_before + 1; }
bool HasBackgroundAllocationFailed() { return background_calls_left <= 0; }

}  // namespace warmstone

// Every unaligned form, because a sanitizer would otherwise pair its own with these.
void* operator new(size_t bytes) {
  void* const memory = warmstone::AllocateUnlessFailing(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](size_t bytes) { return operator new(bytes); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return warmstone::AllocateUnlessFailing(bytes);
}
void* operator new[](size_t bytes, const std::nothrow_t&) noexcept {
  return warmstone::AllocateUnlessFailing(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }
