// The border between the program and the cache. These keep errno, never throw, and cannot be
// cancelled. They leave a call to the C library if it interrupts one of them, or comes from a
// child that shares or has only inherited the cache. Safe from many threads.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace warmstone::host_calls {

// After the descriptor has been opened.
void Opened(int descriptor, const char* path, int flags);
// Returns the bytes read. Without an answer the caller reads the file itself, and so gets any error
// at first hand.
std::optional<ssize_t> Read(int descriptor, uint64_t offset, std::span<char> out);
// Returns whether the announcement of a read has been dealt with.
bool TakeHint(int descriptor, uint64_t offset, size_t bytes);
void Mapping(int descriptor);
// Before the descriptors are closed, for another thread may then get their numbers.
void Closing(unsigned first, unsigned last);
// Does rename(), or unlink() if `to` is null, and gives its result and errno.
int Move(const char* from, const char* to);

}  // namespace warmstone::host_calls
