#include "db/attach/open_tiers.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/guard.h"
#include "util/mutex.h"
#include "util/path.h"

namespace warmstone {
namespace {

using internal::FlashTierState;
using Tier = std::shared_ptr<FlashTierState>;

constexpr size_t kMostRecentLogLines = 32;

struct OpenTiers {
  struct Entry {
    std::weak_ptr<FlashTierState> tier;  // Expired while it closes.
    std::string shared_path;             // The first of its paths, if it may be shared.
  };

  Mutex sharing_mutex;  // Held from looking for a shared tier until it is open.
  Mutex mutex;
  std::condition_variable closed;
  std::map<const FlashTierState*, Entry> entries GUARDED_BY(mutex);
};

OpenTiers& Tiers() { return OfThisProcess<OpenTiers>(); }

void CloseAtExit() {
  std::vector<Tier> open;
  {
    OpenTiers& tiers = Tiers();
    const MutexLock lock(tiers.mutex);
    for (const auto& [address, entry] : tiers.entries) open.push_back(entry.tier.lock());
  }
  for (const Tier& tier : open) {
    if (tier == nullptr) continue;
    tier->log->DropUserLog();  // What it refers to may be gone.
    tier->Close();
  }
}

void Destroy(FlashTierState* tier) {
  if (tier->inherited()) return;
  IgnoringExceptions([tier] { tier->Close(); });
  {
    OpenTiers& tiers = Tiers();
    const MutexLock lock(tiers.mutex);
    tiers.entries.erase(tier);
  }
  Tiers().closed.notify_all();
  delete tier;
}

Result<Tier> OpenAndList(FlashOptions options, LogFunction user_log, std::string shared_path) {
  const ForkDelay no_fork;
  PrepareRocksDb();
  [[maybe_unused]] static const int at_exit = std::atexit([] { IgnoringExceptions(CloseAtExit); });
  OpenTiers& tiers = Tiers();
  if (options.mode == FlashMode::kAuto) options.mode = FlashMode::kBlocks;
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  const auto log = std::make_shared<EventLog>(std::move(user_log), kMostRecentLogLines);
  WARMSTONE_ASSIGN_OR_RETURN(CacheStack caches,
                             CacheStack::Open(options, {.log = log->AsFunction()}, {}));
  Tier tier(new FlashTierState(std::move(caches), log), Destroy);
  const MutexLock lock(tiers.mutex);
  tiers.entries[tier.get()] = {tier, std::move(shared_path)};
  return tier;
}

// Waits for one that is closing, which still has the flash locked.
Tier FindShared(const std::string& path) {
  OpenTiers& tiers = Tiers();
  MutexLock lock(tiers.mutex);
  while (true) {
    const auto found = std::ranges::find_if(
        tiers.entries, [&](const auto& pair) { return pair.second.shared_path == path; });
    if (found == tiers.entries.end()) return nullptr;
    if (Tier tier = found->second.tier.lock()) return tier;
    tiers.closed.wait(lock);
  }
}

bool SameSettings(const FlashOptions& a, const FlashOptions& b) {
  const auto same_device = [](const FlashDevice& x, const FlashDevice& y) {
    return CanonicalPath(x.path) == CanonicalPath(y.path) && x.size_bytes == y.size_bytes;
  };
  return std::ranges::equal(a.devices, b.devices, same_device) &&
         IndexMemoryBytes(a) == IndexMemoryBytes(b) && a.admission == b.admission &&
         a.write_budget_bytes_per_second == b.write_budget_bytes_per_second && a.scans == b.scans &&
         a.required == b.required;
}

}  // namespace

Result<Tier> OpenTier(FlashOptions options, LogFunction log) {
  return OpenAndList(std::move(options), std::move(log), "");
}

Result<Tier> OpenSharedTier(FlashOptions options) {
  if (options.devices.empty()) return InvalidArgument("flash setting path: missing");
  std::string path = CanonicalPath(options.devices.front().path);
  const MutexLock lock(Tiers().sharing_mutex);
  Tier tier = FindShared(path);
  if (tier == nullptr) return OpenAndList(std::move(options), {}, std::move(path));
  if (SameSettings(tier->caches.options(), options)) return tier;
  return InvalidArgument(path + " is already open in this process, with other flash settings");
}

}  // namespace warmstone
