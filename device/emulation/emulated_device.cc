#include "device/emulation/emulated_device.h"

#include <utility>
#include <vector>

#include "util/hash.h"

namespace warmstone {
namespace {

class EmulatedDevice final : public Device {
 public:
  EmulatedDevice(std::unique_ptr<Device> device, std::shared_ptr<TimingModel> model)
      : device_(std::move(device)), model_(std::move(model)), file_(Hash64(device_->name())) {}

  const std::string& name() const override { return device_->name(); }
  uint64_t size_bytes() const override { return device_->size_bytes(); }
  // An emulated delay always ends.
  bool reads_time_out() const override { return device_->reads_time_out(); }

  Status Read(uint64_t offset, std::span<char> into) override {
    return model_->Run({IoKind::kRead, file_, offset, into.size()},
                       [&] { return device_->Read(offset, into); });
  }

  void ReadBatch(std::span<ReadRequest> requests) override {
    std::vector<IoRequest> reads;
    reads.reserve(requests.size());
    for (const ReadRequest& request : requests) {
      reads.push_back({IoKind::kRead, file_, request.offset, request.into.size()});
    }
    model_->RunTogether(reads, [&] { device_->ReadBatch(requests); });
  }

  Status Write(uint64_t offset, std::string_view bytes) override {
    return model_->Run({IoKind::kWrite, file_, offset, bytes.size()},
                       [&] { return device_->Write(offset, bytes); });
  }

  Status Sync() override {
    return model_->Run({IoKind::kSync, file_}, [&] { return device_->Sync(); });
  }

 private:
  const std::unique_ptr<Device> device_;
  const std::shared_ptr<TimingModel> model_;
  const uint64_t file_;
};

}  // namespace

std::unique_ptr<Device> WithTiming(std::unique_ptr<Device> device,
                                   std::shared_ptr<TimingModel> model) {
  if (!model) return device;
  return std::make_unique<EmulatedDevice>(std::move(device), std::move(model));
}

}  // namespace warmstone
