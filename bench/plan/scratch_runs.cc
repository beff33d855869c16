#include "bench/plan/scratch_runs.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "bench/plan/session.h"
#include "bench/plan/turns.h"
#include "bench/report/text_report.h"
#include "bench/run/scratch_space.h"
#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Points each path at a new directory inside it: the same device, without the user's files. The
// flash is cold, and the database is a copy of `original`, or empty if that is null.
Status MoveToScratch(ScratchSpace& scratch, const StoreFlags* original, SessionSetup& setup) {
  const auto move = [&scratch](std::string& path) {
    if (path.empty()) return Status();
    const Result<std::string> directory = scratch.NewDirectoryIn(path);
    if (directory.ok()) path = *directory;
    return directory.status();
  };
  StoreFlags& store = setup.store;
  Configuration& configuration = setup.configuration;
  if (configuration.data_on_flash && !configuration.flash_directory.empty()) {
    store.db = configuration.flash_directory;
  }
  WARMSTONE_RETURN_IF_ERROR(move(store.db));
  WARMSTONE_RETURN_IF_ERROR(move(store.wal_dir));
  WARMSTONE_RETURN_IF_ERROR(move(configuration.placed.path));
  WARMSTONE_RETURN_IF_ERROR(move(configuration.backup.path));
  for (FlashDevice& device : configuration.flash.devices) {
    WARMSTONE_RETURN_IF_ERROR(move(device.path));
  }
  if (original == nullptr) return {};
  return CloneDatabase(original->db, original->wal_dir, store.db, store.wal_dir);
}

const StoreFlags* ExistingDatabase(const Command& command) {
  return command.store.use_existing_db ? &command.store : nullptr;
}

// A database that sessions start from.
class LoadedData {
 public:
  // Loads whatever `session` needs and is not there yet.
  Status LoadFor(const Session& session, bool brief, std::vector<StepResult>& results) {
    const Command& command = session.command();
    const size_t steps_before = served_steps_.size();
    for (const Step& step : command.steps) {
      if (step.load) served_steps_.insert(step.name);
    }
    if (setup_.store.db.empty()) {
      setup_ = {.store = command.store, .stage = SessionStage::kLoad, .brief = brief};
      setup_.store.statistics = false;
      WARMSTONE_RETURN_IF_ERROR(MoveToScratch(scratch_, ExistingDatabase(command), setup_));
      PrintOut("Loading the data, once for all the runs that share it, with the delays off\n");
    } else if (served_steps_.size() > steps_before) {
      setup_.stage = SessionStage::kAddTables;
    } else {
      return {};
    }
    return RunSession(session, setup_, results);
  }

  const StoreFlags& store() const { return setup_.store; }

 private:
  ScratchSpace scratch_;
  SessionSetup setup_;
  std::set<std::string_view> served_steps_;
};

bool StartsWithLoading(const Command& command) {
  const auto fills_or_loads = [](const Step& step) {
    return step.role == StepRole::kFill || step.load;
  };
  const auto first = std::ranges::find_if(command.steps, fills_or_loads);
  return command.CountLoadingSteps() > 0 || (first != command.steps.end() && first->load);
}

Status RunOnCopy(const Session& session, const LoadedData* data, bool brief, const YieldTurn& yield,
                 std::vector<StepResult>& results) {
  const Command& command = session.command();
  SessionSetup setup = {command.store, session.configuration,
                        data == nullptr ? SessionStage::kWhole : SessionStage::kMeasure, brief,
                        yield};
  ScratchSpace scratch;
  WARMSTONE_RETURN_IF_ERROR(
      MoveToScratch(scratch, data == nullptr ? ExistingDatabase(command) : &data->store(), setup));
  if (!brief) PrintOut(FormatConfiguration(setup.configuration, setup.store.db));
  return RunSession(session, setup, results);
}

Status RunSessions(const Plan& plan, std::vector<StepResult>& results) {
  const bool brief = !plan.outline.experiment.empty();
  std::map<std::string, LoadedData> loaded;
  for (auto first = plan.sessions.begin(); first != plan.sessions.end() && !Interrupted();) {
    if (brief && (first == plan.sessions.begin() || first[-1].part != first->part)) {
      PrintOut(plan.outline.parts[first->part].title + "\n");
    }
    const auto is_apart = [&first](const Session& other) {
      return other.part != first->part || !first->command().interleave;
    };
    const auto end = std::find_if(first + 1, plan.sessions.end(), is_apart);
    std::vector<TurnTaker> runs;
    for (const Session& session : std::span(first, end)) {
      LoadedData* const data =
          StartsWithLoading(session.command()) ? &loaded[session.data_key] : nullptr;
      if (data != nullptr) WARMSTONE_RETURN_IF_ERROR(data->LoadFor(session, brief, results));
      if (Interrupted()) return {};
      runs.emplace_back([&session, data, brief, &results](const YieldTurn& yield) {
        return RunOnCopy(session, data, brief, yield, results);
      });
    }
    WARMSTONE_RETURN_IF_ERROR(runs.size() == 1 ? runs[0](nullptr) : TakeTurns(runs));
    first = end;
    std::erase_if(loaded, [&](const auto& data) {
      return std::ranges::count(end, plan.sessions.end(), data.first, &Session::data_key) == 0;
    });
  }
  return {};
}

}  // namespace

Status RunOnScratchData(const Plan& plan, std::vector<StepResult>& results) {
  // The owner of the user's directories that do not exist yet, since it outlives all within them.
  ScratchSpace parents;
  for (const Session& session : plan.sessions) {
    const StoreFlags& store = session.command().store;
    WARMSTONE_RETURN_IF_ERROR(parents.Provide(store.db));
    if (!store.wal_dir.empty()) WARMSTONE_RETURN_IF_ERROR(parents.Provide(store.wal_dir));
  }
  return RunSessions(plan, results);
}

}  // namespace warmstone
