// What the system calls on files need around them. Safe from many threads.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "warmstone/status.h"

namespace warmstone {

template <typename SystemCall>
auto RetryIfInterrupted(const SystemCall& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// Owns a file descriptor. Negative means none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  // Gives it up without closing it.
  void Release() { number_ = -1; }

 private:
  int number_;
};

// Writes all of `bytes`, or fails with a status that names `path`.
Status WriteFully(const Descriptor& file, const std::string& path, uint64_t offset,
                  std::string_view bytes);

// Fails with kIoError if the process's limit on file size forbids the file `path` to be written or
// reserved up to `end_bytes`. Trying would raise SIGXFSZ, which kills a host that does not expect
// it, even where the file is that long already. The limit can change, so ask before each write.
Status CheckFileSizeLimit(const std::string& path, uint64_t end_bytes);

}  // namespace warmstone
