#include "test/stress/run_plan.h"

#include <fmt/format.h>

#include <array>

#include "cache/flash_settings.h"
#include "test/stress/dice.h"
#include "util/hash.h"

namespace warmstone::stress {
namespace {

// The devices and the mode mostly last this long, so that flash gets warm and fills.
constexpr uint64_t kRunsPerEra = 16;

FlashOptions PlanFlash(const Paths& paths, Dice& layout, Dice& dice) {
  FlashOptions flash;
  for (int device = layout.Pick({1, 1, 1, 2, kMostFlashDevices}); device-- > 0;) {
    const uint64_t bytes = layout.Pick({4 * kMiB, 4 * kMiB, 4 * kMiB, 5 * kMiB + 1234});
    flash.devices.push_back({paths.flash(device), bytes});
  }
  flash.mode =
      layout.OneIn(3) ? layout.Pick({FlashMode::kBlocks, FlashMode::kVictim}) : FlashMode::kAuto;
  flash.admission = dice.Pick({Admission::kAuto, Admission::kAll, Admission::kSecondHit});
  flash.scans = dice.Pick({ScanPolicy::kAuto, ScanPolicy::kNever, ScanPolicy::kAlways});
  if (dice.OneIn(8)) flash.write_budget_bytes_per_second = dice.Pick({kKiB, 64 * kKiB, 4 * kMiB});
  if (dice.OneIn(4)) flash.index_memory_bytes = kMinIndexMemoryBytes;
  return flash;
}

std::string PlanRocksDbOptions(Dice& dice) {
  constexpr std::array kOddities = {
      "avoid_flush_during_recovery=true",
      "block_based_table_factory={cache_index_and_filter_blocks=true}",
      "block_based_table_factory={index_type=kTwoLevelIndexSearch;metadata_block_size=256}",
      "db_write_buffer_size=96K",  // Cursors are parked.
      "enable_blob_garbage_collection=true",
      "level0_file_num_compaction_trigger=2",
      "max_background_jobs=4;max_subcompactions=2",
      "max_manifest_file_size=2000",
      "max_open_files=20",
      "max_write_buffer_number=4",
      "target_file_size_base=1G",  // New indexes are partitioned.
  };
  std::string text =
      "target_file_size_base=256K;max_bytes_for_level_base=1M;stats_dump_period_sec=0;"
      "max_file_opening_threads=1";
  for (const char* const oddity : kOddities) {
    if (dice.OneIn(10)) text.append(";").append(oddity);
  }
  if (dice.OneIn(4)) text += ";min_blob_size=200";
  return text;
}

Options PlanOptions(const Setup& setup, uint64_t run, Dice& dice) {
  Options options;
  Dice era(Mix64(~setup.seed + run / kRunsPerEra));
  if (!dice.OneIn(24)) options.flash = PlanFlash(setup.paths, dice.OneIn(24) ? dice : era, dice);
  options.dram_cache_bytes = dice.Pick({uint64_t{0}, 16 * kKiB, 64 * kKiB, 256 * kKiB, 4 * kMiB});
  options.write_buffer_bytes = dice.Pick({64 * kKiB, 64 * kKiB, 256 * kKiB, 4 * kMiB});
  if (dice.OneIn(8)) options.memory_bytes = 48 * kMiB;
  options.block_bytes = dice.Pick({kKiB, 4 * kKiB, 4 * kKiB, 16 * kKiB});
  options.compression =
      dice.Pick({Compression::kNone, Compression::kSnappy, Compression::kLz4, Compression::kZstd});
  options.bloom_bits_per_key = dice.Pick({0, 10, 10});
  options.direct_reads = dice.OneIn(8) && setup.direct_io;
  options.rocksdb_options = PlanRocksDbOptions(dice);
  if (dice.OneIn(8)) options.wal_directory = setup.paths.place(dice.Below(kPlaces));
  return options;
}

// A property of the flash's contents, as the hash itself is, so it lasts for eras.
uint64_t PlanHashMask(const Setup& setup, uint64_t run) {
  constexpr uint64_t kWhole = ~uint64_t{0};
  // Many keys have the same hash.
  constexpr uint64_t kFewHashes = 0xf0000f00'0000000f;
  // Rows differ in their hashes, but a shard has only 64 fingerprints for them.
  constexpr uint64_t kFewFingerprints = 0xffffffff'fc0001ff;
  constexpr std::array kMasks = {kFewFingerprints, kWhole, kFewFingerprints, kFewHashes,
                                 kFewFingerprints, kWhole, kFewFingerprints, kWhole};
  // In turn, so that even a short test of two jobs has few fingerprints.
  return kMasks[(setup.seed + run / (4 * kRunsPerEra)) % kMasks.size()];
}

FaultRule PlanFlashFault(Dice& dice) {
  return {.fault = dice.Pick({Fault::kIoError, Fault::kNoSpace, Fault::kShortRead,
                              Fault::kFlippedBit, Fault::kMisplacedWrite, Fault::kDroppedWrite}),
          .times = kForGood,
          .probability = dice.Pick({0.01, 0.1, 0.5})};
}

Crash PlanCrash(const RunPlan& plan, Dice& dice) {
  Crash crash;
  crash.phase = dice.OneIn(4) ? dice.Pick({Phase::kOpening, Phase::kClosing}) : Phase::kWorking;
  crash.operation = dice.Between(plan.operations / 2, plan.operations - 1);
  if (plan.ending == Ending::kPowerLoss) {
    crash.fuse = dice.Pick({Fuse::kTimer, Fuse::kDiskStep, Fuse::kDiskStep, Fuse::kFlashWrite});
  }
  const bool opening = crash.phase == Phase::kOpening;
  crash.delay = std::chrono::microseconds(dice.Below(opening ? 20'000 : 2'000));
  crash.calls = dice.Between(1, crash.fuse == Fuse::kFlashWrite ? 3 : opening ? 32 : 8);
  return crash;
}

}  // namespace

std::string RunPlan::ToString() const {
  const FlashOptions& flash = options.flash;
  return fmt::format(
      "devices={} mode={} admission={} scans={} budget={} hash_mask={:x} loader_delay={}ms "
      "flash_faults={} dram={} "
      "write_buffer={} block={} direct_reads={} threads={} operations={} unlogged={} follower={} "
      "ending={} phase={} fuse={} log={} {}",
      flash.devices.size(), NameOf(flash.mode), NameOf(flash.admission), NameOf(flash.scans),
      flash.write_budget_bytes_per_second, hash_mask, loader_read_delay.count(),
      flash_faults.size(), options.dram_cache_bytes, options.write_buffer_bytes,
      options.block_bytes, options.direct_reads, threads, operations, unlogged_writes, follower,
      static_cast<int>(ending), static_cast<int>(crash.phase), static_cast<int>(crash.fuse),
      options.wal_directory, options.rocksdb_options);
}

RunPlan PlanRun(const Setup& setup, uint64_t run) {
  Dice dice(Mix64(setup.seed) + run);
  RunPlan plan;
  plan.seed = dice.Seed();
  plan.options = PlanOptions(setup, run, dice);
  plan.hash_mask = PlanHashMask(setup, run);
  while (dice.OneIn(10)) plan.flash_faults.push_back(PlanFlashFault(dice));
  plan.threads = dice.Pick({1, 2, 4, 4, 8});
  plan.operations = dice.OneIn(64) ? 12'000 : dice.Pick({50, 300, 700, 1200});
  if (!plan.options.flash.devices.empty() && dice.OneIn(4)) {
    plan.loader_read_delay = std::chrono::milliseconds(dice.Pick({10, 50, 150}));
    plan.operations = dice.Pick({20, 50, 100, 700});  // Most end before the load does.
  }
  plan.unlogged_writes = dice.OneIn(6);
  plan.follower = !plan.unlogged_writes && dice.OneIn(10);
  plan.durable_one_in = dice.Pick({3, 30, 300, 3000});
  if (!dice.OneIn(8)) {
    const bool kill = dice.Below(1000) < setup.share_of_kills * 1000;
    plan.ending = kill ? Ending::kKill : Ending::kPowerLoss;
  }
  plan.crash = PlanCrash(plan, dice);
  return plan;
}

}  // namespace warmstone::stress
