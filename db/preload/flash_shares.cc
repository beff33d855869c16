#include "db/preload/flash_shares.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <utility>
#include <vector>

#include "db/preload/notices.h"
#include "db/preload/settings.h"
#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

// A process that is being replaced lets go of its database a little before its flash.
constexpr Duration kLongestWaitForShare = std::chrono::seconds(1);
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

// A link in a share, to a hash of the directory that it served last.
std::string LabelPath(const FlashOptions& share) { return share.devices.front().path + "/serves"; }

// Those with that label, then those with none, then the others.
Result<std::vector<FlashOptions>> SharesToTry(const FlashOptions& whole, uint64_t count,
                                              const std::string& label) {
  std::vector<FlashOptions> shares(count);
  std::array<std::vector<FlashOptions>, 3> ranks;
  for (uint64_t index = 0; index < count; ++index) {
    WARMSTONE_ASSIGN_OR_RETURN(FlashOptions share, ShareOfFlash(whole, index, count));
    std::error_code unlabelled;
    const bool ours = std::filesystem::read_symlink(LabelPath(share), unlabelled) == label;
    ranks[ours ? 0 : unlabelled ? 1 : 2].push_back(std::move(share));
  }
  auto next = shares.begin();
  for (std::vector<FlashOptions>& rank : ranks) next = std::ranges::move(rank, next).out;
  return shares;
}

Result<CacheStack> TakeShare(const FlashOptions& whole, uint64_t count, const std::string& label) {
  if (count > 1) {
    for (const FlashDevice& device : whole.devices) ::mkdir(device.path.c_str(), S_IRWXU);
  }
  WARMSTONE_ASSIGN_OR_RETURN(const auto shares, SharesToTry(whole, count, label));
  for (const FlashOptions& share : shares) {
    Result<CacheStack> caches = CacheStack::Open(share, {.log = LogWarnings}, {});
    if (caches.status().code() == StatusCode::kBusy) continue;
    if (caches.ok() && count > 1) {
      std::error_code only_colder;
      std::filesystem::remove(LabelPath(share), only_colder);
      std::filesystem::create_symlink(label, LabelPath(share), only_colder);
    }
    return caches;
  }
  return Status(StatusCode::kBusy,
                whole.devices.front().path + " is in use by " +
                    (count == 1 ? "another process" : std::to_string(count) + " other processes") +
                    "; --processes or " + kProcessesVariable + " divides it among more");
}

Result<CacheStack> OpenShare(const std::string& directory) {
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
  const TimePoint deadline = SystemClock().Now() + kLongestWaitForShare;
  for (;; std::this_thread::sleep_for(kNapBetweenTries)) {
    Result<CacheStack> caches = TakeShare(whole, count, std::to_string(Hash64(directory)));
    if (caches.status().code() != StatusCode::kBusy || SystemClock().Now() > deadline)
      return caches;
  }
}

}  // namespace

CacheStack OpenCachesFromEnvironment(const std::string& directory) {
  const ForkDelay no_fork;
  Result<CacheStack> caches = OpenShare(directory);
  if (caches.ok()) return *std::move(caches);
  Notify("running without flash: " + caches.status().message());
  return {nullptr, {}, {.log = LogWarnings}, {}};
}

}  // namespace warmstone
