// Devices that fail on purpose, for tests.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "device/device.h"

namespace warmstone {

// Each request of a batch counts as one read.
enum class DeviceCall { kAny, kRead, kWrite, kSync };

enum class Fault {
  kIoError,         // The call fails and does nothing.
  kNoSpace,         // A write or sync fails with kNoSpace.
  kShortRead,       // A read fills part of its buffer and fails.
  kFlippedBit,      // A read returns, or a write stores, one wrong bit, and reports success.
  kMisplacedWrite,  // A write lands on other pages, and reports success.
  kDroppedWrite,    // A write does nothing, and reports success.
  kHang,            // The call blocks until FaultPlan::Heal(), and then goes ahead.
  kPowerLoss,       // FaultPlan::LosePower() strikes during the call.
};

inline constexpr uint64_t kForGood = std::numeric_limits<uint64_t>::max();

// A rule sees the calls of its kind that its fault can happen to, from when it is added.
struct FaultRule {
  Fault fault = Fault::kIoError;
  DeviceCall call = DeviceCall::kAny;
  // The first of those calls that it may strike, counting from 1.
  uint64_t nth = 1;
  // How many it strikes, or kForGood.
  uint64_t times = 1;
  // Its chance of striking each.
  double probability = 1;
};

// Decides what goes wrong on the devices that it wraps. The same seed and calls give the same
// faults. Safe from many threads; the plan and its devices may be destroyed in any order.
//
//   FaultPlan plan(seed);
//   std::unique_ptr<Device> device = plan.Wrap(std::move(file));
//   plan.Add({.fault = Fault::kNoSpace, .times = kForGood});
class FaultPlan {
 public:
  explicit FaultPlan(uint64_t seed = 0);
  FaultPlan(const FaultPlan&) = delete;
  FaultPlan& operator=(const FaultPlan&) = delete;
  // Releases hung calls.
  ~FaultPlan();

  std::unique_ptr<Device> Wrap(std::unique_ptr<Device> device);

  // Where several rules strike one call, the oldest wins.
  void Add(const FaultRule& rule);
  // Drops every rule, releases hung calls, and restores power for devices wrapped from now on.
  void Heal();
  // Each write since its device's last Sync() is kept, lost or torn by 512-byte sector, on its
  // own. The devices then fail every call for the rest of their lives. A device that was
  // destroyed earlier has kept all its writes.
  void LosePower();
  // Blocks until that many calls hang at once.
  void WaitUntilHung(uint64_t calls = 1) const;

  // Since the plan was made, over all its devices.
  uint64_t calls(DeviceCall call = DeviceCall::kAny) const;
  uint64_t faults_injected() const;
  bool power_lost() const;

 private:
  struct State;
  class FaultDevice;

  const std::shared_ptr<State> state_;
};

}  // namespace warmstone
