#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>

#include "device/device.h"

namespace warmstone {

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

}  // namespace warmstone
