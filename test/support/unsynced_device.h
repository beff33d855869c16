#pragma once

#include <memory>
#include <utility>

#include "device/device.h"

namespace warmstone {

// Skips Sync(), which only costs time where power losses are simulated.
class UnsyncedDevice final : public Device {
 public:
  explicit UnsyncedDevice(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  const std::string& name() const override { return device_->name(); }
  uint64_t size_bytes() const override { return device_->size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into) override {
    return device_->Read(offset, into);
  }
  void ReadBatch(std::span<ReadRequest> requests) override { device_->ReadBatch(requests); }
  Status Write(uint64_t offset, std::string_view bytes) override {
    return device_->Write(offset, bytes);
  }
  Status Sync() override { return {}; }
  bool reads_time_out() const override { return device_->reads_time_out(); }

 private:
  const std::unique_ptr<Device> device_;
};

}  // namespace warmstone
