#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

// Writes start and end on multiples of this, which suits direct I/O on every device.
inline constexpr uint64_t kPageBytes = 4096;

// Uninitialised memory that starts on a page, as direct I/O needs.
class AlignedBuffer {
 public:
  explicit AlignedBuffer(size_t bytes)
      : data_(static_cast<char*>(::operator new(bytes, kAlignment))), bytes_(bytes) {}

  char* data() const { return data_.get(); }
  std::span<char> span() const { return {data_.get(), bytes_}; }

 private:
  static constexpr std::align_val_t kAlignment{kPageBytes};
  struct Free {
    void operator()(char* data) const { ::operator delete(data, kAlignment); }
  };

  std::unique_ptr<char, Free> data_;
  size_t bytes_;
};

struct ReadRequest {
  uint64_t offset = 0;
  std::span<char> into;
  Status status;
};

// Bytes at offsets. Implementations stack: a file at the bottom; timing, faults and a watchdog
// above it. Safe from many threads. A call transfers everything or fails with a status that names
// the device, and never touches the caller's memory after it has returned.
class Device {
 public:
  virtual ~Device() = default;

  virtual const std::string& name() const = 0;
  virtual uint64_t size_bytes() const = 0;

  // Any offset, length and address.
  virtual Status Read(uint64_t offset, std::span<char> into) = 0;
  // Issues the requests together where the device can, and sets each one's status.
  virtual void ReadBatch(std::span<ReadRequest> requests) {
    for (ReadRequest& request : requests) request.status = Read(request.offset, request.into);
  }
  // Whole pages, from any address.
  virtual Status Write(uint64_t offset, std::string_view bytes) = 0;
  // Makes finished writes survive a power loss.
  virtual Status Sync() = 0;

  // Whether a read gives up by itself, with kTimedOut, when the hardware hangs.
  virtual bool reads_time_out() const { return false; }
};

}  // namespace warmstone
