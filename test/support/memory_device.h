#pragma once

#include <memory>
#include <string>

#include "device/device.h"

namespace warmstone {

// A device over a string that outlives it, for tests that open flash thousands of times. Calls
// that overlap in time must not overlap in place.
class MemoryDevice final : public Device {
 public:
  // `replaced` is only kept alive.
  MemoryDevice(std::string& bytes, std::unique_ptr<Device> replaced)
      : bytes_(bytes), replaced_(std::move(replaced)) {}

  const std::string& name() const override { return name_; }
  uint64_t size_bytes() const override { return bytes_.size(); }
  bool reads_time_out() const override { return true; }

  Status Read(uint64_t offset, std::span<char> into) override {
    if (!Holds(offset, into.size())) return {StatusCode::kIoError, "read past the end"};
    bytes_.copy(into.data(), into.size(), offset);
    return {};
  }
  Status Write(uint64_t offset, std::string_view bytes) override {
    if (!Holds(offset, bytes.size())) return {StatusCode::kIoError, "write past the end"};
    bytes.copy(&bytes_[offset], bytes.size());
    return {};
  }
  Status Sync() override { return {}; }

 private:
  bool Holds(uint64_t offset, uint64_t count) const {
    return offset <= bytes_.size() && count <= bytes_.size() - offset;
  }

  const std::string name_ = "memory";
  std::string& bytes_;
  const std::unique_ptr<Device> replaced_;
};

}  // namespace warmstone
