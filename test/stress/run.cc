#include "test/stress/run.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "db/rocks/compat.h"
#include "test/stress/operations.h"
#include "test/support/unsynced_device.h"
#include "test/support/volatile_file_system.h"

namespace warmstone::stress {
namespace {

namespace fs = std::filesystem;

constexpr int kOperationsPerTally = 128;

class StoreRun {
 public:
  StoreRun(Shared& shared, const Setup& setup, std::shared_ptr<VolatileFileSystem> disk, int pipe)
      : shared_(shared),
        setup_(setup),
        plan_(PlanRun(setup, ++shared.run)),
        disk_(std::move(disk)),
        supervisor_pipe_(pipe),
        flash_(plan_.seed),
        flash_watch_(shared, plan_.loader_read_delay) {
    disk_->before_step = [this] {
      if (disk_steps_left_-- == 1 || flash_.power_lost()) LosePower();
    };
    for (const FaultRule& rule : plan_.flash_faults) flash_.Add(rule);
    environment_.file_system = disk_;
    environment_.wall_clock = [this] {
      return ExpiryTime(std::chrono::seconds(shared_.wall_seconds));
    };
    environment_.flash.clock = &clock_;
    environment_.flash.hash_mask = plan_.hash_mask;
    if (plan_.loader_read_delay.count() > 0) environment_.flash.load_at_open_bytes = 0;
    environment_.flash.wrap_device = [this](std::unique_ptr<Device> device, size_t /*index*/) {
      device = std::make_unique<UnsyncedDevice>(std::move(device));
      const bool faulty = plan_.ending == Ending::kPowerLoss || !plan_.flash_faults.empty();
      if (faulty) device = flash_.Wrap(std::move(device));
      return IsOfWriter(*device) ? flash_watch_.Wrap(std::move(device)) : std::move(device);
    };
  }

  // Returns only if the plan has no crash.
  void Execute() {
    ++shared_.tally.runs;
    if (!plan_.caches_rows()) shared_.crashed_with_rows = false;
    Enter(Phase::kOpening);
    Result<Store> store = OpenStore(setup_.paths.database(), plan_.options, environment_);
    shared_.Require(store.status(), "Open");
    CountKeptRows(*store);
    Work(*store);

    Enter(Phase::kClosing);
    shared_.Require(store->Close(), "Close");
    if (flash_watch_.StillLoading(*store)) ++shared_.tally.while_loading.closings;
    shared_.model.NoteFlush(shared_.model.Tick());
    CheckNoOrphans();
    AddToTally(*store);
    shared_.phase = Phase::kClosed;
    shared_.refilling = false;
    if (plan_.ending == Ending::kPowerLoss) LosePower();
    while (plan_.ending == Ending::kKill) ::pause();
    shared_.crashed_with_rows = false;
  }

 private:
  // Followers and forked children have flash of their own.
  bool IsOfWriter(const Device& device) const {
    const fs::path folder = fs::path(device.name()).parent_path().filename();
    for (int index = 0; index < kMostFlashDevices; ++index) {
      if (folder == fs::path(setup_.paths.flash(index)).filename()) return true;
    }
    return false;
  }

  void Work(Store& store) {
    Arena arena{shared_, setup_, plan_, environment_, clock_, flash_watch_, store};
    arena.handles = CheckSurvivors(store);
    arena.ledger.emplace(shared_, store, plan_.durable_one_in);
    if (plan_.caches_rows()) GetUnwrittenKeys(store);
    shared_.phase = Phase::kWorking;
    RunOperations(arena, [&](int number) {
      ++shared_.progress;
      const bool crash = plan_.crash.phase == Phase::kWorking && number == plan_.crash.operation;
      if (crash || number % kOperationsPerTally == 0) AddToTally(store);
      if (crash) LightFuse();
      if (flash_.power_lost()) LosePower();
    });
  }

  // A cursor never meets a cached row, so it tells what the database holds, and Get must agree.
  TableHandles CheckSurvivors(const Store& store) {
    View view;
    for (int table = 0; table < kTables; ++table) {
      TableRecord& record = shared_.model.table(table);
      const Result<Table> found = store.OpenTable(kTableNames[table]);
      const TableRecord::State state = StateOf(found, setup_.paths);
      if (state != record.settled && state != record.intended) {
        shared_.Fail("table " + std::to_string(table) + " is not as it was left");
      }
      record.settled = record.intended = state;
      if (found.ok()) view.tables[table] = {*found, record.created};
    }
    Reader reader(shared_, view);
    const std::vector<Sighting> everything = reader.ScanAll();
    shared_.HoldFate();
    const Result<std::vector<Sighting>> written_to =
        shared_.model.Recover(everything, kAtomicFlushSurvivesErrors);
    if (!written_to.ok())
      shared_.FailHoldingFate("after opening: " + written_to.status().message());
    shared_.ReleaseFate();
    for (const Sighting& sighting : plan_.seed % 16 == 0 ? everything : *written_to) {
      reader.Get(sighting.table, sighting.key);
    }
    return view.tables;
  }

  // No row has such a key, so a page that is read for one shows a false match of fingerprints.
  void GetUnwrittenKeys(const Store& store) {
    constexpr int kUnwrittenKeys = 192;  // Even a short test, with few rows on flash, meets one.
    for (int number = 0; number < kUnwrittenKeys; ++number) {
      const uint64_t pages_before = FlashWatch::PagesReadByThisThread();
      const std::string key = "unwritten" + std::to_string(plan_.seed + number);
      if (!store.Get(key).not_found()) shared_.Fail("a key that nobody wrote is not absent");
      ++shared_.tally.unwritten_keys;
      if (FlashWatch::PagesReadByThisThread() > pages_before) ++shared_.tally.false_matches;
    }
  }

  // Whatever crashes came before, each placed file has its link, and each link its file.
  void CheckNoOrphans() {
    shared_.HoldFate();
    std::set<fs::path> linked;
    std::set<fs::path> placed;
    for (const fs::directory_entry& entry : fs::directory_iterator(setup_.paths.database())) {
      if (!entry.is_symlink()) continue;
      const fs::path target = *linked.insert(fs::read_symlink(entry)).first;
      if (target.filename() != "OWNER") continue;
      for (const fs::path& file : fs::directory_iterator(target.parent_path())) {
        if (file.filename() != "LOCK") placed.insert(file);
      }
    }
    if (linked != placed) shared_.FailHoldingFate("the placed files are not those that are linked");
    shared_.ReleaseFate();
  }

  void CountKeptRows(const Store& store) {
    if (!shared_.crashed_with_rows.exchange(plan_.caches_rows())) return;
    ++shared_.tally.crashes_with_rows;
    if (store.GetStatistics().flash.rows > 0) ++shared_.tally.crashes_that_kept_rows;
  }

  void AddToTally(const Store& store) {
    const std::lock_guard lock(tally_mutex_);
    const FlashStatistics now = store.GetStatistics().flash;
    const FlashStatistics before = std::exchange(tallied_, now);
    Tally& tally = shared_.tally;
    tally.row_hits += now.row_hits - before.row_hits;
    tally.block_hits += now.hits - now.row_hits - (before.hits - before.row_hits);
    tally.while_refilling.entries += now.refilled - before.refilled;
    tally.evictions += now.evicted - before.evicted;
    tally.flash_bytes_written += now.bytes_written - before.bytes_written;
    tally.flash_errors +=
        now.io_errors + now.damaged_entries - (before.io_errors + before.damaged_entries);
  }

  void Enter(Phase phase) {
    shared_.phase = phase;
    if (plan_.crash.phase == phase) LightFuse();
  }

  void LightFuse() {
    const Crash& crash = plan_.crash;
    if (plan_.ending == Ending::kClose) return;
    if (plan_.ending == Ending::kKill) {
      if (::write(supervisor_pipe_, &crash.delay, sizeof crash.delay) < 0) {
        shared_.Fail("the supervisor is gone");
      }
    } else if (crash.fuse == Fuse::kDiskStep) {
      disk_steps_left_ = crash.calls;
    } else if (crash.fuse == Fuse::kFlashWrite) {
      flash_.Add({Fault::kPowerLoss, DeviceCall::kWrite, static_cast<uint64_t>(crash.calls)});
    } else {
      timer_ = std::jthread([this] {
        std::this_thread::sleep_for(plan_.crash.delay);
        LosePower();
      });
    }
  }

  void LosePower() {
    shared_.HoldFate();
    shared_.model.NotePowerLoss();
    shared_.lost_power = true;
    disk_->LosePower(plan_.seed, [this] {
      flash_.LosePower();
      std::raise(SIGKILL);
    });
  }

  Shared& shared_;
  const Setup& setup_;
  const RunPlan plan_;
  const std::shared_ptr<VolatileFileSystem> disk_;
  const int supervisor_pipe_;
  FaultPlan flash_;
  FlashWatch flash_watch_;
  SkippingClock clock_;
  StoreEnvironment environment_;
  std::atomic<int> disk_steps_left_ = 0;
  std::jthread timer_;
  std::mutex tally_mutex_;
  FlashStatistics tallied_;
};

}  // namespace

void RunUntilCrash(Shared& shared, const Setup& setup, int supervisor_pipe) {
  // One for all runs, so that a power loss can also take what a closed store left unsynced.
  const auto disk = std::make_shared<VolatileFileSystem>(setup.paths.limbo());
  for (;;) StoreRun(shared, setup, disk, supervisor_pipe).Execute();
}

}  // namespace warmstone::stress
