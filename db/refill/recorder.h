#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "db/refill/record_format.h"
#include "db/refill/refill_host.h"

namespace warmstone {

// Keeps a database's record of what is hot in step with the flash, one part at a time. Parts whose
// device is gone are *bequeathed*: they stay until others have taken their place. Not thread-safe.
class Recorder {
 public:
  using Devices = std::span<const DeviceCensus>;

  // Lists the directory. It borrows `host`.
  explicit Recorder(const RefillHost& host);

  std::vector<HotPartName> Bequeathed(Devices devices) const;
  bool HasPartsOf(const DeviceCensus& device) const;

  enum class Moment {
    kRoutine,
    kClosing,  // Less change is enough, but only a part that is quickly written is.
  };
  // Writes at most one part of each device, where enough has changed, and returns whether it has
  // written any. It gives up soon after `stop` is set.
  bool WriteWhatIsDue(Devices devices, Moment moment, const std::atomic<bool>& stop);

 private:
  std::optional<uint64_t> DuePart(const DeviceCensus& device, Moment moment, bool succeeds) const;
  std::optional<std::string> Encode(const DeviceCensus& device, uint64_t number,
                                    const std::atomic<bool>& stop) const;
  bool Write(const DeviceCensus& device, uint64_t number, const std::atomic<bool>& stop);
  bool IsComplete(Devices devices) const;
  void Delete(const std::vector<HotPartName>& doomed);

  const RefillHost& host_;
  std::vector<HotPartName> parts_;
  bool failing_ = false;
};

}  // namespace warmstone
