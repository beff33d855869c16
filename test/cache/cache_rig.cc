#include "test/cache/cache_rig.h"

#include <stdexcept>

#include "cache/volume/flash_path.h"
#include "test/support/memory_device.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

std::string KeyFor(uint64_t id) { return "key" + std::to_string(id); }

}  // namespace

std::string ValueFor(uint64_t id, size_t bytes, uint64_t version) {
  std::string value(bytes + sizeof(uint64_t), '\0');
  char* const to = value.data();
  uint64_t word = Mix64(Mix64(id + 1) + version);
  for (size_t done = 0; done < bytes; done += sizeof word) StoreFixed(to + done, Mix64(++word));
  value.resize(bytes);
  return value;
}

const Secret& TestSecret() {
  static const Secret secret("material", "tests");
  return secret;
}

class CacheRig::WatchedDevice final : public Device {
 public:
  WatchedDevice(std::unique_ptr<Device> device, CacheRig& rig)
      : device_(std::move(device)), rig_(rig) {}

  const std::string& name() const override { return device_->name(); }
  uint64_t size_bytes() const override { return device_->size_bytes(); }
  Status Read(uint64_t offset, std::span<char> into) override {
    rig_.clock.Advance(rig_.read_latency);
    return device_->Read(offset, into);
  }
  Status Write(uint64_t offset, std::string_view bytes) override {
    {
      const std::lock_guard lock(rig_.mutex_);
      rig_.writes_[rig_.clock.Now()] += bytes.size();
    }
    return device_->Write(offset, bytes);
  }
  // The fault plan above decides what a power loss spares, so a real sync would only take time.
  Status Sync() override { return {}; }

 private:
  const std::unique_ptr<Device> device_;
  CacheRig& rig_;
};

CacheRig::CacheRig(uint64_t size_bytes, size_t device_count) {
  for (size_t index = 0; index < device_count; ++index) {
    options.devices.push_back({directory / ("flash" + std::to_string(index)), size_bytes});
  }
  options.admission = Admission::kAll;
  environment.clock = &clock;
  environment.background_thread = false;
  environment.owner_caches_rows = true;
  environment.io_timeout = std::chrono::minutes(1);  // However loaded the machine is.
  environment.log = [this](LogLevel, std::string_view line) {
    const std::lock_guard lock(mutex_);
    log_.emplace_back(line);
  };
  environment.wrap_device = [this](std::unique_ptr<Device> device, size_t index) {
    if (!images.empty()) {
      device = std::make_unique<MemoryDevice>(images.at(index), std::move(device));
    }
    return faults.at(index).Wrap(std::make_unique<WatchedDevice>(std::move(device), *this));
  };
}

CacheRig::~CacheRig() { Close(); }

Status CacheRig::TryOpen() {
  Close();
  log_.clear();
  auto opened = FlashCache::Open(options, environment);
  if (!opened.ok()) return opened.status();
  cache = *std::move(opened);
  return {};
}

void CacheRig::Open() {
  if (const Status status = TryOpen(); !status.ok()) throw std::runtime_error(status.ToString());
  if (statistics().devices_loading > 0) cache->Flush();
}

void CacheRig::Kill() {
  for (FaultPlan& plan : faults) plan.Add({.fault = Fault::kIoError, .times = kForGood});
  Close();
  for (FaultPlan& plan : faults) plan.Heal();
}

std::string CacheRig::FlashFile(size_t device) const {
  return options.devices[device].path + "/" + std::string(kFlashFileName);
}

std::vector<std::string> CacheRig::log() const {
  const std::lock_guard lock(mutex_);
  return log_;
}

std::map<TimePoint, uint64_t> CacheRig::writes() const {
  const std::lock_guard lock(mutex_);
  return writes_;
}

EntryKey CacheRig::KeyOf(EntryKind kind, uint64_t id, std::string& bytes) const {
  return {kind, bytes = KeyFor(id), &TestSecret(), static_cast<uint32_t>(id % groups)};
}

bool CacheRig::Offer(EntryKind kind, uint64_t id, std::string_view value, const OfferOptions& how) {
  std::string key;
  return cache->Offer(KeyOf(kind, id, key), value, how);
}

std::optional<std::string> CacheRig::Lookup(EntryKind kind, uint64_t id) {
  std::string key;
  std::string value;
  if (!cache->Lookup(KeyOf(kind, id, key), value)) return std::nullopt;
  return value;
}

void CacheRig::Erase(EntryKind kind, uint64_t id) {
  std::string key;
  cache->Erase(KeyOf(kind, id, key));
}

bool CacheRig::TakeCheckpoint(const std::string& tag, CheckpointKind kind) {
  return cache->TakeCheckpoint([&tag] { return tag; }, kind);
}

uint64_t CacheRig::Fill(const Entries& entries, const OfferOptions& how) {
  uint64_t taken = 0;
  for (uint64_t id = entries.first; id < entries.end; ++id) {
    if (Offer(entries.kind, id, ValueFor(id, entries.value_bytes), how)) ++taken;
    if (!environment.background_thread) cache->RunBackgroundWork();
  }
  return taken;
}

uint64_t CacheRig::Hits(const Entries& entries) {
  uint64_t hits = 0;
  for (uint64_t id = entries.first; id < entries.end; ++id) {
    const std::optional<std::string> value = Lookup(entries.kind, id);
    if (!value) continue;
    if (*value != ValueFor(id, entries.value_bytes)) {
      throw std::runtime_error("wrong value for " + KeyFor(id));
    }
    ++hits;
  }
  return hits;
}

uint64_t CacheRig::ReadThrough(const Entries& entries, const OfferOptions& how) {
  uint64_t hits = 0;
  for (uint64_t id = entries.first; id < entries.end; ++id) {
    const Entries one{id, id + 1, entries.value_bytes, entries.kind};
    if (Hits(one) == 1) {
      ++hits;
    } else {
      Fill(one, how);
    }
  }
  return hits;
}

}  // namespace warmstone
