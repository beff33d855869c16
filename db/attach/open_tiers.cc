#include "db/attach/open_tiers.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cache/flash_cache.h"
#include "cache/flash_settings.h"
#include "db/attach/tier_state.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/guard.h"
#include "util/mutex.h"
#include "util/path.h"

namespace warmstone {
namespace {

using internal::FlashTierState;
using Tier = std::shared_ptr<FlashTierState>;

struct OpenTiers {
  struct Entry {
    std::weak_ptr<FlashTierState> tier;  // Expired while it closes.
    std::string shared_path;             // The first of its paths, if it may be shared.
  };

  Mutex sharing_mutex;  // Held from looking for a shared tier until it is open.
  Mutex mutex;
  std::condition_variable closed;
  std::map<const FlashTierState*, Entry> entries;
};

OpenTiers& Tiers() { return OfThisProcess<OpenTiers>(); }

void CloseAtExit() {
  std::vector<Tier> open;
  {
    const MutexLock lock(Tiers().mutex);
    for (const auto& [address, entry] : Tiers().entries) open.push_back(entry.tier.lock());
  }
  for (const Tier& tier : open) {
    if (tier == nullptr) continue;
    tier->log()->DropUserLog();  // What it refers to may be gone.
    tier->Close();
  }
}

void Destroy(FlashTierState* tier) {
  if (tier->inherited()) return;
  IgnoringExceptions([tier] { tier->Close(); });
  {
    const MutexLock lock(Tiers().mutex);
    Tiers().entries.erase(tier);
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
  auto log = std::make_shared<TierLog>(std::move(user_log));
  std::shared_ptr<FlashCache> flash;
  if (!options.devices.empty()) {
    const auto write = [log](LogLevel level, std::string_view line) { log->Write(level, line); };
    const Result<std::shared_ptr<FlashCache>> opened = FlashCache::Open(options, {.log = write});
    WARMSTONE_RETURN_IF_ERROR(opened.status());
    flash = *opened;
  }
  Tier tier(new FlashTierState(std::move(options), std::move(flash), std::move(log)), Destroy);
  const MutexLock lock(tiers.mutex);
  tiers.entries[tier.get()] = {tier, std::move(shared_path)};
  return tier;
}

// Waits for one that is closing, which still has the flash locked.
Tier FindShared(const std::string& path) {
  MutexLock lock(Tiers().mutex);
  const auto& entries = Tiers().entries;
  while (true) {
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const auto& pair) {
      return pair.second.shared_path == path;
    });
    if (found == entries.end()) return nullptr;
    if (Tier tier = found->second.tier.lock()) return tier;
    Tiers().closed.wait(lock);
  }
}

bool SameSettings(const FlashOptions& a, const FlashOptions& b) {
  const auto same_device = [](const FlashDevice& x, const FlashDevice& y) {
    return CanonicalPath(x.path) == CanonicalPath(y.path) && x.size_bytes == y.size_bytes;
  };
  return std::equal(a.devices.begin(), a.devices.end(), b.devices.begin(), b.devices.end(),
                    same_device) &&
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
  if (SameSettings(tier->options(), options)) return tier;
  return InvalidArgument(path + " is already open in this process, with other flash settings");
}

}  // namespace warmstone
