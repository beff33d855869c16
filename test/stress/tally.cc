#include "test/stress/tally.h"

#include <fmt/format.h>

#include "warmstone/flash_options.h"

namespace warmstone::stress {

std::string Tally::Crashes::ToString() const {
  return fmt::format("{} ({} opening, {} working, {} closing, {} closed)", total(),
                     by_phase[0].load(), by_phase[1].load(), by_phase[2].load(),
                     by_phase[3].load());
}

std::string Tally::WhileLoading::ToString() const {
  return fmt::format(
      "while flash loaded\n"
      "  kills             {}\n"
      "  power losses      {}\n"
      "  writes            {} puts, {} deletes, {} range deletes\n"
      "  checkpoints       {}, and {} closings\n",
      kills.ToString(), power_losses.ToString(), puts.load(), deletes.load(), range_deletes.load(),
      checkpoints.load(), closings.load());
}

std::string Tally::WhileRefilling::ToString() const {
  return fmt::format(
      "while it refilled   {} entries put back, {} crashes, {} writes, {} range deletes\n",
      entries.load(), crashes.load(), writes.load(), range_deletes.load());
}

std::string Tally::ToString() const {
  return fmt::format(
      "runs                {} (of {} databases; {} restores of an older copy)\n"
      "kills               {}\n"
      "power losses        {}\n"
      "checked operations  {} ({} reads, {} writes)\n"
      "transactions        {}, after {} conflicts; {} audits, which met {} expired rows\n"
      "placement           {} tables moved, {} backups restored\n"
      "followers           {} reads\n"
      "operator            {} warmings, {} erases, {} checks, {} devices added or dropped\n"
      "forks               {}\n"
      "served by flash     {} rows, {} blocks\n"
      "false row matches   at least {} for {} keys that nobody wrote\n"
      "rows kept           after {} of {} crashes\n"
      "flash written       {} MiB, {} entries evicted\n"
      "flash faults        {} met while open, {} tamperings and {} wipes while closed\n"
      "data disk damaged   {} times, {} of them reported\n{}{}",
      runs.load(), databases.load(), restores.load(), kills.ToString(), power_losses.ToString(),
      operations(), reads.load(), writes.load(), transactions.load(), conflicts.load(),
      audits.load(), expired_rows.load(), moves.load(), backups.load(), follower_reads.load(),
      warmings.load(), erases.load(), checks.load(), device_changes.load(), forks.load(),
      row_hits.load(), block_hits.load(), false_matches.load(), unwritten_keys.load(),
      crashes_that_kept_rows.load(), crashes_with_rows.load(), flash_bytes_written / kMiB,
      evictions.load(), flash_errors.load(), flash_tamperings.load(), flash_wipes.load(),
      disk_damages.load(), disk_damages_reported.load(), while_loading.ToString(),
      while_refilling.ToString());
}

}  // namespace warmstone::stress
