// The random settings of one run: from opening the store to closing it, or to a crash.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "test/stress/shared.h"
#include "test/support/fault_device.h"
#include "warmstone/options.h"

namespace warmstone::stress {

enum class Ending { kClose, kKill, kPowerLoss };

// What sets off a power loss.
enum class Fuse { kTimer, kDiskStep, kFlashWrite };

struct Crash {
  // The fuse is lit as this phase begins; while working, at a random operation. A store that closes
  // first meets the crash closed.
  Phase phase = Phase::kWorking;
  int operation = 0;
  Fuse fuse = Fuse::kTimer;
  std::chrono::microseconds delay{};
  int calls = 0;
};

struct RunPlan {
  bool caches_rows() const {
    return !options.flash.devices.empty() && options.flash.mode == FlashMode::kAuto;
  }
  std::string ToString() const;

  uint64_t seed = 0;
  Options options;
  uint64_t hash_mask = ~uint64_t{0};
  // Unless it is 0, Open() leaves the index to the background, and each read of it takes this long.
  std::chrono::milliseconds loader_read_delay{};
  std::vector<FaultRule> flash_faults;
  int threads = 1;
  int operations = 0;
  // Never both: a follower sees unlogged writes only once they are flushed.
  bool unlogged_writes = false;
  bool follower = false;
  // One logged write in so many is durable.
  int durable_one_in = 1;
  Ending ending = Ending::kClose;
  Crash crash;
};

// The same for all runs of a job.
struct Setup {
  uint64_t seed = 0;
  Paths paths;
  bool direct_io = false;  // Whether the file system has it.
  // Of the runs that end in a crash.
  double share_of_kills = 0.5;
};

// Plain function of its arguments, so the supervisor can tell what a dead child was doing.
RunPlan PlanRun(const Setup& setup, uint64_t run);

}  // namespace warmstone::stress
