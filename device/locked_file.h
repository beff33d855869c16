// Opening and locking the file or block device beneath a FileDevice.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <utility>

#include "device/file_device.h"
#include "util/fork.h"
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

 private:
  int number_;
};

class LockedFile {
 public:
  // Fails as FileDevice::Open() does.
  static Result<LockedFile> Open(const std::string& path, const FileDeviceOptions& options);
  LockedFile(LockedFile&&) = default;
  ~LockedFile();

  int descriptor() const { return io_.get(); }
  bool is_block_device() const { return is_block_device_; }
  uint64_t opened_size_bytes() const { return opened_size_bytes_; }
  // What offsets, lengths and addresses must be multiples of: 1 without direct I/O.
  uint64_t sector_bytes() const { return sector_bytes_; }

 private:
  LockedFile() = default;
  Status Lock(const std::string& path);

  // The lock has a descriptor of its own because io_uring may keep `io_` open for a while after
  // the process has died.
  Descriptor lock_;
  KeptFromChildren lock_is_ours_;
  pid_t locking_process_ = 0;
  Descriptor io_;
  bool is_block_device_ = false;
  uint64_t opened_size_bytes_ = 0;
  uint64_t sector_bytes_ = 1;
};

}  // namespace warmstone
