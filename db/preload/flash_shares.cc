#include "db/preload/flash_shares.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <utility>
#include <vector>

#include "cache/volume/flash_path.h"
#include "db/preload/notices.h"
#include "db/preload/settings.h"
#include "db/tier/flash_division.h"
#include "util/errors.h"
#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

// A process that is being replaced lets go of its database before its flash.
constexpr Duration kLongestWaitForShare = std::chrono::seconds(10);
constexpr Duration kNapBetweenTries = std::chrono::milliseconds(50);

struct Variables {
  static std::string Read(const char* name) {
    const char* const value = ::secure_getenv(name);
    return std::string(Trim(value != nullptr ? value : ""));
  }

  std::string flash = Read(kFlashVariable);
  std::string processes = Read(kProcessesVariable);
};

const Variables& VariablesAtStart() {
  static const auto* const variables = new Variables;
  return *variables;
}

// A server may write its title over its environment.
[[gnu::constructor]] void ReadVariablesEarly() { VariablesAtStart(); }

void LogWarnings(LogLevel level, std::string_view message) {
  if (level != LogLevel::kInfo) Notify(message);
}

struct Share {
  enum class LastUse { kThisDatabase, kUnknown, kOtherDatabase };

  // It leads to a hash of the database's directory. A block device has none.
  std::filesystem::path LabelPath() const {
    return std::filesystem::path(options.devices.front().path) / kFlashLabelName;
  }

  FlashOptions options;
  LastUse last_use = LastUse::kUnknown;
};

// The best first.
Result<std::vector<Share>> ListShares(const FlashOptions& whole, uint64_t count,
                                      const std::string& label) {
  std::vector<Share> shares(count);
  for (uint64_t index = 0; index < count; ++index) {
    Share& share = shares[index];
    WARMSTONE_ASSIGN_OR_RETURN(share.options, ShareOfFlash(whole, index, count));
    std::error_code unlabelled;
    const bool ours = std::filesystem::read_symlink(share.LabelPath(), unlabelled) == label;
    if (unlabelled) continue;
    share.last_use = ours ? Share::LastUse::kThisDatabase : Share::LastUse::kOtherDatabase;
  }
  std::ranges::stable_sort(shares, {}, &Share::last_use);
  return shares;
}

Result<CacheStack> OpenWithin(Duration patience, const Share& share) {
  const TimePoint deadline = SystemClock().Now() + patience;
  for (;; std::this_thread::sleep_for(kNapBetweenTries)) {
    Result<CacheStack> caches = CacheStack::Open(share.options, {.log = LogWarnings}, {});
    if (caches.status().code() != StatusCode::kBusy || SystemClock().Now() >= deadline)
      return caches;
  }
}

Result<CacheStack> TakeShare(const FlashOptions& whole, uint64_t count, const std::string& label,
                             bool holds_lock) {
  if (count > 1) {
    for (const FlashDevice& device : whole.devices) ::mkdir(device.path.c_str(), S_IRWXU);
  }
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<Share> shares, ListShares(whole, count, label));
  Status failure(StatusCode::kBusy,
                 whole.devices.front().path + " is in use by " +
                     (count == 1 ? "another process" : std::to_string(count) + " other processes") +
                     "; --processes or " + kProcessesVariable + " divides it among more");
  for (const Share& share : shares) {
    const bool may_be_ours = share.last_use == Share::LastUse::kThisDatabase ||
                             (share.last_use == Share::LastUse::kUnknown && count == 1);
    const bool waits = holds_lock && may_be_ours && &share == &shares.front();
    Result<CacheStack> caches = OpenWithin(waits ? kLongestWaitForShare : Duration(), share);
    if (caches.ok()) {
      std::error_code only_colder;
      std::filesystem::remove(share.LabelPath(), only_colder);
      std::filesystem::create_symlink(label, share.LabelPath(), only_colder);
      return caches;
    }
    if (caches.status().code() != StatusCode::kBusy) failure = caches.status();
  }
  return failure;
}

Result<CacheStack> OpenShare(const std::string& directory, bool holds_lock) {
  const Variables& variables = VariablesAtStart();
  WARMSTONE_ASSIGN_OR_RETURN(const FlashOptions whole, FlashOptions::Parse(variables.flash));
  const uint64_t count =
      variables.processes.empty() ? 1 : ParseUnsigned(variables.processes).value_or(0);
  if (count == 0 || count > kMostFlashProcesses) {
    return InvalidArgument(std::string(kProcessesVariable) + " is a number from 1 to " +
                           std::to_string(kMostFlashProcesses) + ", not " +
                           Quote(variables.processes));
  }
  if (whole.devices.empty()) return CacheStack(nullptr, {}, {.log = LogWarnings}, {});
  DeleteOtherDivisions(whole, count);
  return TakeShare(whole, count, std::to_string(Hash64(directory)), holds_lock);
}

}  // namespace

CacheStack OpenCachesFromEnvironment(const std::string& directory, bool holds_lock) {
  const ForkDelay no_fork;
  Result<CacheStack> caches = OpenShare(directory, holds_lock);
  if (caches.ok()) return *std::move(caches);
  Notify("running without flash: " + caches.status().message());
  CacheStack without(nullptr, {}, {.log = LogWarnings}, {});
  const size_t devices = FlashOptions::Parse(VariablesAtStart().flash).value_or({}).devices.size();
  without.meter().NoteMissingFlash(std::max<size_t>(devices, 1), caches.status().message());
  return without;
}

}  // namespace warmstone
