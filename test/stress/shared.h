// What the supervisor and its child both see.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "test/stress/model.h"
#include "test/stress/tally.h"
#include "warmstone/status.h"

namespace warmstone::stress {

inline constexpr int kMostFlashDevices = 3;
inline constexpr int kPlaces = 3;

// Everything that a job keeps on disk lies in `root`.
struct Paths {
  std::string database() const { return root + "/db"; }
  std::string flash(int device) const { return root + "/flash" + std::to_string(device); }
  std::string follower_flash() const { return root + "/follower_flash"; }
  // Where a table or the log can be. The first is the store's own directory.
  std::string place(int index) const {
    return index == 0 ? database() : root + "/place" + std::to_string(index);
  }
  std::string backup(int number) const { return root + "/backup" + std::to_string(number); }
  std::string restored() const { return root + "/restored"; }
  std::string limbo() const { return root + "/limbo"; }

  std::string root;
};

// Plain memory, mapped into both processes.
struct Shared {
  Shared(const Values& values, Tally& of_all_jobs) : model(values), tally(of_all_jobs) {}

  // Whoever takes this, the supervisor or a thread of the child, is the only one who may end the
  // child. So no kill interrupts Model::Recover(), a power loss or the report of a failure.
  void HoldFate();
  bool TryToHoldFate() { return !fate_held.exchange(true); }
  void ReleaseFate() { fate_held = false; }

  // In the child: prints the problem, and exits with status 1.
  [[noreturn]] void Fail(std::string_view problem);
  [[noreturn]] static void FailHoldingFate(std::string_view problem);
  void Require(const Status& status, std::string_view what) {
    if (!status.ok()) Fail(std::string(what) + ": " + status.ToString());
  }

  Model model;
  Tally& tally;
  std::atomic<uint64_t> run = 0;
  // What rows expire by, in seconds since 1970. It starts a minute before 32 bits run out.
  std::atomic<int64_t> wall_seconds = INT32_MAX - 60;
  // Rises unless the child hangs.
  std::atomic<uint64_t> progress = 0;
  std::atomic<bool> fate_held = false;
  std::atomic<Phase> phase = Phase::kClosed;
  // A crash that finds one has come while the index loaded.
  std::atomic<int> delayed_loader_reads = 0;
  std::atomic<bool> refilling = false;  // As of the last write.
  std::atomic<bool> lost_power = false;
  std::atomic<bool> killed_at_work = false;  // How the last run ended.
  std::atomic<bool> crashed_with_rows = false;
};

}  // namespace warmstone::stress
