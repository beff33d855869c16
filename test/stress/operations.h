// The random work on an open store.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "db/store/core/store_environment.h"
#include "test/stress/flash_watch.h"
#include "test/stress/ledger.h"
#include "test/stress/reader.h"
#include "test/stress/run_plan.h"
#include "test/support/skipping_clock.h"

namespace warmstone::stress {

// An open store, and what its threads share.
struct Arena {
  Shared& shared;
  const Setup& setup;
  const RunPlan& plan;
  const StoreEnvironment& environment;
  SkippingClock& clock;
  FlashWatch& flash_watch;
  Store& store;

  // Held exclusively to change a table, and shared to write. Readers take only `handles_mutex`, and
  // so race with both.
  std::shared_mutex tables_mutex;
  std::mutex handles_mutex;
  TableHandles handles;
  std::array<std::mutex, kShards> shard_mutexes;

  // Taken after `tables_mutex`, which a move only shares, so that it races with writes.
  std::mutex move_mutex;
  std::mutex backup_mutex;
  std::atomic<bool> has_had_snapshot = false;

  std::optional<Ledger> ledger;

  std::mutex devices_mutex;
  std::vector<FlashDevice> devices = plan.options.flash.devices;

  std::mutex follower_mutex;
  std::optional<Store> follower;
};

TableRecord::State StateOf(const Result<Table>& table, const Paths& paths);

// Runs the plan's operations on its threads, which call `before` with the number of each.
void RunOperations(Arena& arena, const std::function<void(int)>& before);

}  // namespace warmstone::stress
