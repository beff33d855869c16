// The figures that make a timing model behave like one kind of device. docs/devices.md gives their
// sources.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/clock.h"
#include "warmstone/status.h"

namespace warmstone {

// What reads, or writes, cost on one drive. A rate of 0 means unlimited.
struct AccessCosts {
  // Moving the head to a random place, during which the drive does nothing else. With n requests
  // queued it picks a near one, which takes seek / n^elevator_gain.
  Duration seek{};
  double elevator_gain = 0;

  // A wait that overlaps with other requests.
  Duration latency{};
  Duration sequential_latency{};
  // Added to it for each other request in the drive, up to `most_contenders`.
  Duration contention{};
  uint32_t most_contenders = 0;

  double operations_per_second = 0;
  double bytes_per_second = 0;
  double sequential_bytes_per_second = 0;
};

struct DeviceProfile {
  // Reads "real", "hdd", "hdd:12", "ssd:8,channel=2G/s" or a data sheet such as
  // "latency=90us,iops=400000,bandwidth=3G/s". Fails with kInvalidArgument, naming the word at
  // fault and the nearest valid one.
  static Result<DeviceProfile> Parse(std::string_view text);

  // False for "real", which delays nothing.
  bool emulated() const { return name != "real"; }
  // "real", or such as "emulated hdd:12".
  std::string Description() const { return emulated() ? "emulated " + name : name; }

  // As Parse() reads it.
  std::string name = "real";

  AccessCosts read;
  AccessCosts write;
  Duration sync{};
  // Writes end early while the drive's backlog is shorter than this.
  Duration write_cache{};
  // A random write pays this for each 4 KiB page that it covers only in part.
  Duration partial_page_write{};
  // A sequential write pays this if it is shorter than half a page.
  Duration short_append{};

  // Writes are widened to multiples of this, as a file system that writes whole pages does.
  uint64_t write_alignment_bytes = 1;

  // Files are striped over this many drives.
  uint32_t drives = 1;
  uint64_t stripe_bytes = uint64_t{256} << 10;
  // For all drives together. 0 means unlimited.
  double channel_bytes_per_second = 0;
};

}  // namespace warmstone
