#include <chrono>
#include <thread>
#include <utility>

#include "bench/families.h"
#include "bench/report/results.h"
#include "bench/run/scratch_space.h"
#include "bench/run/testbed.h"
#include "cache/flash_admin.h"
#include "db/store/backup/restore.h"
#include "util/errors.h"

namespace warmstone {
namespace {

Result<Workload> FlushStore(const StepContext& context) {
  return Once("flush", [&testbed = context.testbed] { return testbed.engine().Flush(); });
}

Result<Workload> CompactStore(const StepContext& context) {
  return Once("compaction",
              [&engine = context.testbed.engine()] { return engine.CompactUntilInterrupted(); });
}

Result<Workload> ReopenStore(const StepContext& context) {
  return Once("reopening", [&testbed = context.testbed] { return testbed.Reopen(); });
}

Result<Workload> WipeAndReopen(const StepContext& context) {
  return Once("wiping", [&testbed = context.testbed]() -> Status {
    WARMSTONE_RETURN_IF_ERROR(testbed.Close());
    for (const FlashDevice& device : testbed.configuration().flash.devices) {
      WARMSTONE_RETURN_IF_ERROR(ClearFlash(device.path));
    }
    return testbed.Reopen();
  });
}

Result<Workload> AwaitRefill(const StepContext& context) {
  KvEngine& engine = context.testbed.engine();
  Workload workload = Once("refill", [&engine]() -> Status {
    while (engine.GetStatistics().flash.refills_running > 0) {
      WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return {};
  });
  workload.annotate = [&engine](StepResult& result) {
    result.figures.push_back(
        {"refilled_entries", static_cast<double>(engine.GetStatistics().flash.refilled)});
  };
  return workload;
}

Workload Copying(std::string kind, const std::string& backup, std::function<Status()> copy) {
  Workload workload = Once(std::move(kind), std::move(copy));
  workload.annotate = [backup](StepResult& result) {
    result.measurement.total.bytes = BytesUnder(backup);
  };
  return workload;
}

Result<Workload> BackUpStore(const StepContext& context) {
  const std::string& backup = context.testbed.configuration().backup.path;
  // The benchmark's own backup gives way. Anything else there makes Backup() fail.
  if (HoldsBackup(backup)) WARMSTONE_RETURN_IF_ERROR(Store::Destroy(backup));
  return Copying("backup", backup,
                 [&testbed = context.testbed, &backup] { return testbed.store().Backup(backup); });
}

// A restored store, which may have files in the placed directory too.
struct RestoredCopy {
  ~RestoredCopy() {
    if (!path.empty()) static_cast<void>(Store::Destroy(path));
  }

  ScratchSpace scratch;
  std::string path;
};

Result<Workload> RestoreBesideStore(const StepContext& context) {
  const Testbed& testbed = context.testbed;
  const auto copy = std::make_shared<RestoredCopy>();
  WARMSTONE_ASSIGN_OR_RETURN(copy->path, copy->scratch.NewDirectoryIn(testbed.flags().db));
  const std::string& backup = testbed.configuration().backup.path;
  return Copying("restore", backup, [&testbed, &backup, copy] {
    return RestoreStore(backup, copy->path, {}, testbed.file_system());
  });
}

class StoreFamily final : public Family {
 public:
  std::vector<Step> Steps() const override {
    std::vector<Step> steps = {
        {"flush", StepRole::kMaintain, "Write the write buffer to a table file", FlushStore},
        {"compact", StepRole::kMaintain, "Compact the whole database", CompactStore},
        {"reopen", StepRole::kReopen, "Close the store and open it again", ReopenStore},
        {"wipe", StepRole::kReopen, "Close the store, empty its flash and open it again",
         WipeAndReopen},
        {"refill", StepRole::kReopen, "Wait until an empty flash has been filled again",
         AwaitRefill},
        {"crash", StepRole::kCrash, "Recover after the step before, run elsewhere, ends in kill -9",
         ReopenStore},
        {"stats", StepRole::kStats, "Print RocksDB's and Warmstone's statistics"},
        {"backup", StepRole::kCopy, "Back the store up into --backup_dir", BackUpStore},
        {"restore", StepRole::kCopy, "Restore that backup as a second store, and delete it again",
         RestoreBesideStore},
    };
    for (Step& step : steps) {
      step.suits_peers = step.role == StepRole::kMaintain ||
                         (step.role == StepRole::kReopen && step.name != "wipe");
    }
    return steps;
  }

  Status Resolve(const StepUse& use) override {
    bool can_be_killed = false;
    for (const Step& step : use.steps) {
      if (step.role == StepRole::kCrash && !can_be_killed) {
        return {StatusCode::kInvalidArgument,
                "crash must follow a step such as overwrite or readrandom, which it kills"};
      }
      can_be_killed = step.role == StepRole::kRead || step.role == StepRole::kWrite;
    }
    return {};
  }
};

}  // namespace

std::unique_ptr<Family> NewStoreFamily() { return std::make_unique<StoreFamily>(); }

}  // namespace warmstone
