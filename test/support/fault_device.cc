#include "test/support/fault_device.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "util/errors.h"

namespace warmstone {
namespace {

constexpr size_t kSectorBytes = 512;
// Beyond this, the oldest unsynced writes have reached the medium, as from a drive's full cache.
constexpr size_t kMostUnsyncedBytes = size_t{128} << 20;

bool CanHappenTo(Fault fault, DeviceCall call) {
  switch (fault) {
    case Fault::kNoSpace: return call != DeviceCall::kRead;
    case Fault::kShortRead: return call == DeviceCall::kRead;
    case Fault::kFlippedBit: return call != DeviceCall::kSync;
    case Fault::kMisplacedWrite:
    case Fault::kDroppedWrite: return call == DeviceCall::kWrite;
    default: return true;
  }
}

void FlipBit(std::span<char> bytes, uint64_t dice) {
  if (bytes.empty()) return;
  char& byte = bytes[dice / 8 % bytes.size()];
  byte = static_cast<char>(byte ^ (1 << dice % 8));
}

// A device that remembers its unsynced writes, so that a power loss can take them back.
class VolatileCache {
 public:
  explicit VolatileCache(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  Device& device() const { return *device_; }

  Status CheckPower() {
    const std::lock_guard lock(mutex_);
    return PowerStatus();
  }

  Status Write(uint64_t offset, std::string bytes) {
    const std::lock_guard lock(mutex_);
    WARMSTONE_RETURN_IF_ERROR(PowerStatus());
    std::string before(bytes.size(), '\0');
    static_cast<void>(device_->Read(offset, before));  // A file that was cut short has zeros.
    WARMSTONE_RETURN_IF_ERROR(device_->Write(offset, bytes));
    unsynced_bytes_ += bytes.size();
    unsynced_.push_back({offset, std::move(before), std::move(bytes)});
    while (unsynced_bytes_ > kMostUnsyncedBytes) {
      unsynced_bytes_ -= unsynced_.front().after.size();
      unsynced_.pop_front();
    }
    return {};
  }

  Status Sync() {
    const std::lock_guard lock(mutex_);
    WARMSTONE_RETURN_IF_ERROR(PowerStatus());
    WARMSTONE_RETURN_IF_ERROR(device_->Sync());
    unsynced_.clear();
    unsynced_bytes_ = 0;
    return {};
  }

  // Undoes every unsynced write, and then redoes the sectors that survive. Whatever the device
  // beneath refuses to do meanwhile is only more damage.
  void LosePower(uint64_t seed) {
    const std::lock_guard lock(mutex_);
    powered_ = false;
    for (auto write = unsynced_.rbegin(); write != unsynced_.rend(); ++write) {
      static_cast<void>(device_->Write(write->offset, write->before));
    }
    std::mt19937_64 random(seed);
    for (const UnsyncedWrite& write : unsynced_) {
      enum { kKept, kLost, kTorn, kFates };
      const uint64_t fate = random() % kFates;
      std::string medium(write.after.size(), '\0');
      if (fate == kLost || !device_->Read(write.offset, medium).ok()) continue;
      for (size_t at = 0; at < medium.size(); at += kSectorBytes) {
        if (fate == kKept || random() % 2 == 0) write.after.copy(&medium[at], kSectorBytes, at);
      }
      static_cast<void>(device_->Write(write.offset, medium));
    }
    unsynced_.clear();
  }

 private:
  struct UnsyncedWrite {
    uint64_t offset;
    std::string before;
    std::string after;
  };

  Status PowerStatus() const {
    if (powered_) return {};
    return {StatusCode::kIoError, device_->name() + ": the power is off"};
  }

  const std::unique_ptr<Device> device_;
  std::mutex mutex_;
  bool powered_ = true;
  std::deque<UnsyncedWrite> unsynced_;
  size_t unsynced_bytes_ = 0;
};

// What becomes of one call.
struct Verdict {
  std::optional<Fault> fault;
  // Random, for picking the bit, the length or the place.
  uint64_t dice = 0;
};

}  // namespace

struct FaultPlan::State {
  struct ActiveRule {
    FaultRule rule;
    uint64_t seen = 0;
    uint64_t struck = 0;
  };

  explicit State(uint64_t seed) : random(seed) {}

  // A hang is over by the time that this returns.
  Verdict Judge(DeviceCall call) {
    std::unique_lock lock(mutex);
    ++calls[static_cast<size_t>(DeviceCall::kAny)];
    ++calls[static_cast<size_t>(call)];
    Verdict verdict;
    for (ActiveRule& active : rules) {
      const FaultRule& rule = active.rule;
      if (rule.call != DeviceCall::kAny && rule.call != call) continue;
      if (!CanHappenTo(rule.fault, call) || ++active.seen < rule.nth) continue;
      if (verdict.fault || active.struck >= rule.times) continue;
      if (!std::bernoulli_distribution(rule.probability)(random)) continue;
      ++active.struck;
      ++faults_injected;
      verdict = {rule.fault, random()};
    }
    if (verdict.fault == Fault::kHang) {
      ++hung_calls;
      changed.notify_all();
      changed.wait(lock, [this, healed = times_healed] { return times_healed != healed; });
    }
    return verdict;
  }

  void LosePower() {
    const std::lock_guard lock(mutex);
    power_lost = true;
    for (VolatileCache* cache : caches) cache->LosePower(random());
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::mt19937_64 random;
  std::vector<ActiveRule> rules;
  std::vector<VolatileCache*> caches;
  std::array<uint64_t, 4> calls{};
  uint64_t faults_injected = 0;
  uint64_t hung_calls = 0;
  uint64_t times_healed = 0;
  bool power_lost = false;
};

class FaultPlan::FaultDevice final : public Device {
 public:
  FaultDevice(std::unique_ptr<Device> device, std::shared_ptr<State> plan)
      : cache_(std::move(device)), plan_(std::move(plan)) {
    const std::lock_guard lock(plan_->mutex);
    plan_->caches.push_back(&cache_);
    if (plan_->power_lost) cache_.LosePower(0);
  }

  ~FaultDevice() override {
    const std::lock_guard lock(plan_->mutex);
    std::erase(plan_->caches, &cache_);
  }

  const std::string& name() const override { return cache_.device().name(); }
  uint64_t size_bytes() const override { return cache_.device().size_bytes(); }

  Status Read(uint64_t offset, std::span<char> into) override {
    const Verdict verdict = plan_->Judge(DeviceCall::kRead);
    WARMSTONE_RETURN_IF_ERROR(FailOutright(verdict));
    const bool cut_short = verdict.fault == Fault::kShortRead;
    if (cut_short && !into.empty()) into = into.first(verdict.dice % into.size());
    WARMSTONE_RETURN_IF_ERROR(cache_.device().Read(offset, into));
    if (verdict.fault == Fault::kFlippedBit) FlipBit(into, verdict.dice);
    // The power may have gone during the read.
    return cut_short ? Status(StatusCode::kIoError, name() + ": short read") : cache_.CheckPower();
  }

  Status Write(uint64_t offset, std::string_view bytes) override {
    const Verdict verdict = plan_->Judge(DeviceCall::kWrite);
    // A write that the power loss interrupts may still land, in whole or in part.
    if (verdict.fault == Fault::kPowerLoss) {
      static_cast<void>(cache_.Write(offset, std::string(bytes)));
    }
    WARMSTONE_RETURN_IF_ERROR(FailOutright(verdict));
    if (verdict.fault == Fault::kDroppedWrite) return {};
    std::string stored(bytes);
    if (verdict.fault == Fault::kFlippedBit) FlipBit(stored, verdict.dice);
    if (verdict.fault == Fault::kMisplacedWrite) offset = Misplace(offset, bytes, verdict.dice);
    return cache_.Write(offset, std::move(stored));
  }

  Status Sync() override {
    WARMSTONE_RETURN_IF_ERROR(FailOutright(plan_->Judge(DeviceCall::kSync)));
    return cache_.Sync();
  }

 private:
  Status FailOutright(const Verdict& verdict) {
    if (verdict.fault == Fault::kIoError) return ErrnoStatus(name(), EIO);
    if (verdict.fault == Fault::kNoSpace) return ErrnoStatus(name(), ENOSPC);
    if (verdict.fault == Fault::kPowerLoss) plan_->LosePower();
    return cache_.CheckPower();
  }

  // Any other page at which the write fits, if there is one.
  uint64_t Misplace(uint64_t offset, std::string_view bytes, uint64_t dice) const {
    const uint64_t other_places =
        (std::max(size_bytes(), bytes.size()) - bytes.size()) / kPageBytes;
    if (other_places == 0) return offset;
    const uint64_t place = dice % other_places * kPageBytes;
    return place < offset ? place : place + kPageBytes;
  }

  VolatileCache cache_;
  const std::shared_ptr<State> plan_;
};

FaultPlan::FaultPlan(uint64_t seed) : state_(std::make_shared<State>(seed)) {}

FaultPlan::~FaultPlan() { Heal(); }

std::unique_ptr<Device> FaultPlan::Wrap(std::unique_ptr<Device> device) {
  return std::make_unique<FaultDevice>(std::move(device), state_);
}

void FaultPlan::Add(const FaultRule& rule) {
  const std::lock_guard lock(state_->mutex);
  state_->rules.push_back({rule});
}

void FaultPlan::Heal() {
  const std::lock_guard lock(state_->mutex);
  state_->rules.clear();
  state_->power_lost = false;
  state_->hung_calls = 0;
  ++state_->times_healed;
  state_->changed.notify_all();
}

void FaultPlan::LosePower() { state_->LosePower(); }

void FaultPlan::WaitUntilHung(uint64_t calls) const {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->hung_calls >= calls; });
}

uint64_t FaultPlan::calls(DeviceCall call) const {
  const std::lock_guard lock(state_->mutex);
  return state_->calls[static_cast<size_t>(call)];
}

uint64_t FaultPlan::faults_injected() const {
  const std::lock_guard lock(state_->mutex);
  return state_->faults_injected;
}

bool FaultPlan::power_lost() const {
  const std::lock_guard lock(state_->mutex);
  return state_->power_lost;
}

}  // namespace warmstone
