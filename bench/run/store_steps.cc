#include "bench/run/store_steps.h"

#include <future>
#include <utility>

#include "bench/run/testbed.h"
#include "cli/console.h"

namespace warmstone {
namespace {

class Action final : public Client {
 public:
  explicit Action(std::function<Status()> action) : action_(std::move(action)) {}
  Status Issue(uint64_t /*most_ops*/, Outcome& /*outcome*/) override { return action_(); }

 private:
  std::function<Status()> action_;
};

Status CompactEngine(KvEngine& engine) {
  std::future<Status> compacted =
      std::async(std::launch::async, [&engine] { return engine.Compact(); });
  while (compacted.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    if (!Interrupted()) continue;
    engine.AbandonCompactions();
    break;
  }
  return compacted.get();
}

Result<Workload> FlushStore(const StepContext& context) {
  return Once("flush", [&testbed = context.testbed] { return testbed.engine().Flush(); });
}

Result<Workload> CompactStore(const StepContext& context) {
  return Once("compaction",
              [&testbed = context.testbed] { return CompactEngine(testbed.engine()); });
}

Result<Workload> ReopenStore(const StepContext& context) {
  return Once("reopening", [&testbed = context.testbed] { return testbed.Reopen(); });
}

class StoreFamily final : public Family {
 public:
  void AddFlags(FlagSet& /*flags*/) override {}

  std::vector<Step> Steps() const override {
    std::vector<Step> steps = {
        {"flush", StepRole::kMaintain, "Write the write buffer to a table file", FlushStore},
        {"compact", StepRole::kMaintain, "Compact the whole database", CompactStore},
        {"reopen", StepRole::kReopen, "Close the store and open it again", ReopenStore},
        {"crash", StepRole::kCrash, "Recover after the step before, run elsewhere, ends in kill -9",
         ReopenStore},
        {"stats", StepRole::kStats, "Print RocksDB's and Warmstone's statistics"},
    };
    for (Step& step : steps) {
      step.suits_peers = step.role == StepRole::kMaintain || step.role == StepRole::kReopen;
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

Status CompactUntilInterrupted(Store& store) { return CompactEngine(*NewStoreEngine(store)); }

Workload Once(std::string kind, std::function<Status()> action) {
  Workload workload = {.request_kinds = {std::move(kind)}, .limits = {.total_ops = 1}};
  workload.clients.push_back(std::make_unique<Action>(std::move(action)));
  return workload;
}

}  // namespace warmstone
