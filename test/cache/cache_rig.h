#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cache/flash_cache.h"
#include "test/support/fault_device.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {

// Bytes that do not compress, and that differ for every id and version.
std::string ValueFor(uint64_t id, size_t bytes, uint64_t version = 0);

// Numbered entries, from `first` up to but not including `end`.
struct Entries {
  uint64_t count() const { return end - first; }

  uint64_t first = 0;
  uint64_t end = 0;
  size_t value_bytes = 1000;
  EntryKind kind = EntryKind::kBlock;
};

// What the rig caches its entries under.
const Secret& TestSecret();

// A flash cache on real files, with a manual clock, no thread, admission `all`, and a fault plan
// for each device. Change `options` and `environment` before opening.
class CacheRig {
 public:
  explicit CacheRig(uint64_t size_bytes = 4 * kMiB, size_t device_count = 1);
  ~CacheRig();

  // Each of these closes the cache first, if it is open, and forgets the log.
  Status TryOpen();
  // Also lets the index load.
  void Open();
  // Writes nothing more, as after a kill.
  void Kill();
  void Close() { cache.reset(); }

  FlashCache* operator->() const { return cache.get(); }
  FlashStatistics statistics() const { return cache->GetStatistics(); }
  std::string FlashFile(size_t device = 0) const;
  std::vector<std::string> log() const;
  // What the devices were asked to write, by the time of the call.
  std::map<TimePoint, uint64_t> writes() const;

  // Borrows `bytes`, to which it assigns.
  EntryKey KeyOf(EntryKind kind, uint64_t id, std::string& bytes) const;
  bool Offer(EntryKind kind, uint64_t id, std::string_view value, const OfferOptions& how = {});
  std::optional<std::string> Lookup(EntryKind kind, uint64_t id);
  void Erase(EntryKind kind, uint64_t id);
  bool TakeCheckpoint(const std::string& tag = "tag", CheckpointKind kind = CheckpointKind::kLast);

  // These do the background work as they go, and return how many were taken, or were hits. A wrong
  // value fails the test.
  uint64_t Fill(const Entries& entries, const OfferOptions& how = {});
  uint64_t Hits(const Entries& entries);
  // Offers what it misses, as an owner does.
  uint64_t ReadThrough(const Entries& entries, const OfferOptions& how = {});

  ScratchDirectory directory;
  ManualClock clock;
  std::array<FaultPlan, 3> faults{FaultPlan(TestSeed()), FaultPlan(TestSeed() + 1),
                                  FaultPlan(TestSeed() + 2)};
  // Each read moves the clock on by this much.
  std::atomic<Duration> read_latency{};
  // If there are any, these bytes stand in for those of the files.
  std::vector<std::string> images;
  // A block's group is its id modulo this.
  uint32_t groups = 1;
  FlashOptions options;
  FlashEnvironment environment;
  std::shared_ptr<FlashCache> cache;

 private:
  class WatchedDevice;

  mutable std::mutex mutex_;
  std::vector<std::string> log_;
  std::map<TimePoint, uint64_t> writes_;
};

}  // namespace warmstone
