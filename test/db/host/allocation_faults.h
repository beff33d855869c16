// Replaces operator new, for Warmstone and RocksDB alike.
#pragma once

#include <cstddef>

namespace warmstone {

// While it exists, operator new throws for that size and more, on every thread.
class FailingAllocations {
 public:
  explicit FailingAllocations(size_t from_bytes);
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;
  ~FailingAllocations();
};

// Has operator new throw once: after that many calls by the threads that run flushes and
// compactions.
void FailBackgroundAllocation(int calls_before);
bool HasBackgroundAllocationFailed();

}  // namespace warmstone
