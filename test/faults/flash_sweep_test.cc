// Each fault of a device, at calls that read or write each part of the flash format.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "test/faults/flash_scenario.h"
#include "test/support/catch.h"
#include "test/support/fault_device.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

// Enough for some shards to be loaded, and others not, when the erases come.
constexpr uint64_t kLoaderSteps = 1;
constexpr size_t kMostCallsPerPart = 8;

// The numbers of the calls of one kind, counting from 1, by the part that they are for.
using CallsByPart = std::map<std::string, std::vector<uint64_t>>;

class PartRecorder final : public Device {
 public:
  PartRecorder(std::unique_ptr<Device> device, const std::string& image,
               std::map<DeviceCall, CallsByPart>& calls)
      : device_(std::move(device)), image_(image), calls_(calls) {}

  const std::string& name() const override { return device_->name(); }
  uint64_t size_bytes() const override { return device_->size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into) override {
    Note(DeviceCall::kRead, PartRead(offset, into.size()));
    return device_->Read(offset, into);
  }
  Status Write(uint64_t offset, std::string_view bytes) override {
    Status status = device_->Write(offset, bytes);
    Note(DeviceCall::kWrite, PartAt(offset));
    return status;
  }
  Status Sync() override {
    Note(DeviceCall::kSync, "sync");
    return device_->Sync();
  }

 private:
  void Note(DeviceCall call, const std::string& part) {
    calls_[call][part].push_back(++counts_[call]);
  }

  std::string PartAt(uint64_t offset) const {
    if (offset < kPageBytes) return "header";
    if (offset < layout_.SlotOffset(0)) return "checkpoint";
    const auto slot =
        static_cast<uint32_t>((offset - layout_.SlotOffset(0)) / layout_.region_bytes());
    const std::string_view start = std::string_view(image_).substr(layout_.SlotOffset(slot));
    return DecodeRegionHeader(start, slot, layout_.region_bytes()) ? "region" : "chunk";
  }

  std::string PartRead(uint64_t offset, size_t bytes) const {
    if (bytes == kRegionHeaderBytes) return "region header";
    if (PartAt(offset) != "region" || bytes == layout_.region_bytes()) return PartAt(offset);
    return (image_[offset + 4] & 1) != 0 ? "page" : "block";
  }

  const Layout layout_ = FlashScenario::layout();
  const std::unique_ptr<Device> device_;
  const std::string& image_;
  std::map<DeviceCall, CallsByPart>& calls_;
  std::map<DeviceCall, uint64_t> counts_;
};

const CallsByPart& CallsOfScenario(DeviceCall call) {
  static const std::map<DeviceCall, CallsByPart> all = [] {
    std::map<DeviceCall, CallsByPart> calls;
    std::string image = FlashScenario::SoundImage();
    FlashScenario(image, FlashScenario::Trust::kSoundOrDamaged)
        .Live(kLoaderSteps, [&](std::unique_ptr<Device> device) {
          return std::make_unique<PartRecorder>(std::move(device), image, calls);
        });
    return calls;
  }();
  return all.at(call);
}

std::vector<std::string> PartsOf(DeviceCall call) {
  std::vector<std::string> parts;
  for (const auto& [part, numbers] : CallsOfScenario(call)) parts.push_back(part);
  return parts;
}

TEST_CASE("the scenario reads and writes every part of the format") {
  using Parts = std::vector<std::string>;
  CHECK(PartsOf(DeviceCall::kRead) ==
        Parts{"block", "checkpoint", "chunk", "header", "page", "region", "region header"});
  CHECK(PartsOf(DeviceCall::kWrite) == Parts{"checkpoint", "chunk", "region"});

  std::string image = FlashScenario::SoundImage();
  FlashScenario scenario(image, FlashScenario::Trust::kSoundOrDamaged);
  const FlashScenario::Outcome outcome = scenario.Live(kLoaderSteps);
  CHECK(outcome.took_every_offer);
  CHECK(outcome.took_every_checkpoint);
  CHECK(outcome.recovered_rows);
  CHECK(outcome.statistics.evicted > 0);
  CHECK(outcome.statistics.reinserted > 0);
  CHECK(outcome.statistics.damaged_entries == 0);
  CHECK(scenario.Restart() > 0);
}

TEST_CASE("whichever part of flash meets a fault, no value is wrong and no erased row returns") {
  using enum DeviceCall;
  using enum Fault;
  using Kind = std::pair<Fault, DeviceCall>;
  const Kind kind = GENERATE(
      Kind{kIoError, kRead}, Kind{kShortRead, kRead}, Kind{kFlippedBit, kRead},
      Kind{kPowerLoss, kRead}, Kind{kIoError, kWrite}, Kind{kNoSpace, kWrite},
      Kind{kFlippedBit, kWrite}, Kind{kMisplacedWrite, kWrite}, Kind{kDroppedWrite, kWrite},
      Kind{kPowerLoss, kWrite}, Kind{kIoError, kSync}, Kind{kPowerLoss, kSync});
  const uint64_t times = GENERATE(uint64_t{1}, kForGood);
  if (kind.first == kPowerLoss && times == kForGood) return;
  const uint64_t seed = TestSeed();
  std::string image;
  for (const auto& of_part : CallsOfScenario(kind.second)) {
    const std::vector<uint64_t>& numbers = of_part.second;
    const size_t step = (numbers.size() + kMostCallsPerPart - 1) / kMostCallsPerPart;
    for (size_t at = seed % step; at < numbers.size(); at += step) {
      CAPTURE(seed, kind.first, kind.second, times, of_part.first, numbers[at]);
      image = FlashScenario::SoundImage();
      FaultPlan faults(seed + at);
      faults.Add({kind.first, kind.second, numbers[at], times});
      FlashScenario scenario(image, FlashScenario::Trust::kSoundOrDamaged);
      REQUIRE_NOTHROW(scenario.Live(kLoaderSteps, std::bind_front(&FaultPlan::Wrap, &faults)));
      CHECK(faults.faults_injected() > 0);
      REQUIRE_NOTHROW(scenario.Restart());
    }
  }
}

}  // namespace
}  // namespace warmstone
