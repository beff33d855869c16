#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

namespace warmstone::stress {

enum class Phase { kOpening, kWorking, kClosing, kClosed };

// Over all the processes of the program. Counts that come from a store's statistics lack the last
// instants before each crash.
struct Tally {
  using Count = std::atomic<uint64_t>;

  struct Crashes {
    void Add(Phase phase) { ++by_phase[static_cast<size_t>(phase)]; }
    uint64_t total() const { return by_phase[0] + by_phase[1] + by_phase[2] + by_phase[3]; }
    std::string ToString() const;

    std::array<Count, 4> by_phase{};
  };

  // While the flash index loaded in the background.
  struct WhileLoading {
    std::string ToString() const;

    Crashes kills;
    Crashes power_losses;
    Count puts = 0;  // Each change of a batch is one.
    Count deletes = 0;
    Count range_deletes = 0;
    Count checkpoints = 0;  // Each device's is one.
    Count closings = 0;
  };

  // While flash that had been wiped was refilled.
  struct WhileRefilling {
    std::string ToString() const;

    Count entries = 0;
    Count crashes = 0;
    Count writes = 0;  // Of one key.
    Count range_deletes = 0;
  };

  uint64_t operations() const { return reads + writes; }
  // Or else the test has shown nothing about flash.
  bool used_flash() const { return row_hits > 0 && block_hits > 0 && crashes_that_kept_rows > 0; }
  bool met_load_and_false_match() const {
    return while_loading.kills.total() + while_loading.power_losses.total() > 0 &&
           while_loading.puts > 0 && false_matches > 0;
  }
  std::string ToString() const;

  std::atomic<bool> failed = false;
  Count runs = 0;
  Count databases = 0;
  Count restores = 0;
  Crashes kills;
  Crashes power_losses;
  WhileLoading while_loading;
  WhileRefilling while_refilling;
  // Calls whose outcome the model has checked. A multi-get, a cursor or a batch is one.
  Count reads = 0;
  Count writes = 0;
  Count transactions = 0;
  Count conflicts = 0;
  Count audits = 0;        // Of all the ledger's rules.
  Count expired_rows = 0;  // That those found absent.
  Count moves = 0;
  Count backups = 0;         // Each restored, and read.
  Count follower_reads = 0;  // Among `reads`.
  Count erases = 0;
  Count warmings = 0;  // That left something on flash.
  Count checks = 0;    // That ran to their end.
  Count device_changes = 0;
  Count forks = 0;
  Count row_hits = 0;
  Count block_hits = 0;
  Count unwritten_keys = 0;  // That were looked up.
  Count false_matches = 0;   // Those of them for which a page of rows was read.
  Count evictions = 0;
  Count flash_bytes_written = 0;
  Count flash_errors = 0;
  Count flash_tamperings = 0;
  Count flash_wipes = 0;
  Count disk_damages = 0;
  Count disk_damages_reported = 0;  // The others were to parts that nothing needed.
  // Crashes between two runs that cache rows, and those after which flash had some.
  Count crashes_with_rows = 0;
  Count crashes_that_kept_rows = 0;
};

}  // namespace warmstone::stress
