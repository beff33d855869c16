#include "test/stress/operator.h"

#include <algorithm>

namespace warmstone::stress {
namespace {

// Returns whether the store has flash, and so should have taken the change.
bool RequireChange(Arena& arena, const Status& status, std::string_view what) {
  if (arena.plan.options.flash.devices.empty()) {
    if (status.code() != StatusCode::kNotSupported) {
      arena.shared.Fail(std::string(what) + " without flash: " + status.ToString());
    }
    return false;
  }
  arena.shared.Require(status, what);
  return true;
}

TableHandle HandleNow(Arena& arena, int table) {
  const std::lock_guard lock(arena.handles_mutex);
  return arena.handles[table];
}

ProgressFunction CancelAfter(Shared& shared, int calls) {
  return [&shared, calls](uint64_t done_bytes, uint64_t total_bytes) mutable {
    if (done_bytes > total_bytes) shared.Fail("progress went past its total");
    return --calls > 0;
  };
}

}  // namespace

void WarmSomeRange(Arena& arena, Dice& dice) {
  const int index = dice.Below(kTables);
  const TableHandle handle = HandleNow(arena, index);
  if (handle.created == kNever) return;
  // It would wait long for a small write budget.
  WarmOptions options{.progress = CancelAfter(arena.shared, dice.Pick({2, 12}))};
  if (dice.OneIn(2)) options.lower_bound = KeyOf(dice.Below(kKeys));
  if (dice.OneIn(2)) options.upper_bound = KeyOf(dice.Below(kKeys));
  const Result<WarmResult> result = handle.table.Warm(options);
  if (result.ok()) {
    if (result->warmed_bytes > result->total_bytes)
      arena.shared.Fail("more was warmed than exists");
    if (result->warmed_bytes > 0) ++arena.shared.tally.warmings;
    return;
  }
  const FlashOptions& flash = arena.plan.options.flash;
  const bool has_blocks = !flash.devices.empty() && flash.mode != FlashMode::kVictim;
  const bool refused =
      result.status().code() == StatusCode::kNotSupported &&
      (!has_blocks || result.status().message().find("is never cached") != std::string::npos);
  if (!refused && HandleNow(arena, index).created == handle.created) {
    arena.shared.Require(result.status(), "Warm");
  }
}

void SizeAndCompactSomeRange(Arena& arena, Dice& dice) {
  const int index = dice.Below(kTables);
  const TableHandle handle = HandleNow(arena, index);
  if (handle.created == kNever) return;
  const int first = dice.Below(kKeys);
  KeyRange range;
  if (!dice.OneIn(4)) range.lower_bound = KeyOf(first);
  if (!dice.OneIn(4)) range.upper_bound = KeyOf(dice.Between(first, kKeys - 1));
  const Status estimated = handle.table.EstimateBytes(range).status();
  const Ticket began = arena.shared.model.Tick();
  const Status compacted = handle.table.Compact(range);
  if (HandleNow(arena, index).created != handle.created) return;
  arena.shared.Require(estimated, "EstimateBytes");
  arena.shared.Require(compacted, "compacting a range");
  arena.shared.model.NoteFlush(began);
}

void CheckFiles(Arena& arena, Dice& dice) {
  std::unique_lock follower_lock(arena.follower_mutex);
  const bool of_follower = arena.follower && dice.OneIn(2);
  if (!of_follower) follower_lock.unlock();
  const Store& store = of_follower ? *arena.follower : arena.store;
  const Result<CheckResult> result =
      store.Check(CancelAfter(arena.shared, dice.Pick({5, 1'000'000, 1'000'000})));
  arena.shared.Require(result.status(), "Check");
  for (const DamagedFile& file : result->damaged) arena.shared.Require(file.problem, file.path);
  if (result->sound()) ++arena.shared.tally.checks;
}

void AskForAdvice(Arena& arena) { arena.shared.Require(arena.store.Advise().status(), "Advise"); }

void ChangeWriteBudget(Arena& arena, Dice& dice) {
  const uint64_t budget = dice.OneIn(2) ? 0 : dice.Pick({kKiB, 64 * kKiB, 4 * kMiB});
  RequireChange(arena, arena.store.SetFlashWriteBudget(budget), "SetFlashWriteBudget");
}

void AddOrDropDevice(Arena& arena, Dice& dice) {
  const FlashDevice device{arena.setup.paths.flash(dice.Below(kMostFlashDevices)), 4 * kMiB};
  const std::lock_guard lock(arena.devices_mutex);
  if (std::erase_if(arena.devices,
                    [&](const FlashDevice& one) { return one.path == device.path; })) {
    arena.shared.Require(arena.store.DropFlashDevice(device.path), "DropFlashDevice");
  } else {
    const Status status = arena.store.AddFlashDevice(device);
    const bool may_fail =
        arena.plan.ending == Ending::kPowerLoss || !arena.plan.flash_faults.empty();
    const bool device_failed =
        status.code() == StatusCode::kIoError || status.code() == StatusCode::kNoSpace;
    if ((may_fail && device_failed) || !RequireChange(arena, status, "AddFlashDevice")) return;
    arena.devices.push_back(device);
  }
  ++arena.shared.tally.device_changes;
}

}  // namespace warmstone::stress
