// Gives each session of a plan its data, its directories and its turn.
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "bench/plan/session.h"
#include "bench/report/text_report.h"
#include "bench/run/scratch_space.h"
#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Lets every other task that has not ended take one turn, and then returns.
using YieldTurn = std::function<void()>;
using TurnTaker = std::function<Status(const YieldTurn& yield)>;

// Runs the tasks one at a time, in a ring, each until it yields or ends. So they may share what is
// for one thread. Returns when all have ended, with the first error.
Status TakeTurns(std::span<const TurnTaker> tasks) {
  std::mutex mutex;  // Held by whoever has the turn.
  std::condition_variable turn_passed;
  std::deque<size_t> ring(tasks.size());  // Those that have not ended. The first has the turn.
  std::iota(ring.begin(), ring.end(), 0);
  Status failure;

  const auto run = [&](size_t index) {
    std::unique_lock lock(mutex);
    const auto await_turn = [&] { turn_passed.wait(lock, [&] { return ring.front() == index; }); };
    await_turn();
    Status status = tasks[index]([&] {
      std::rotate(ring.begin(), ring.begin() + 1, ring.end());
      turn_passed.notify_all();
      await_turn();
    });
    if (failure.ok()) failure = std::move(status);
    ring.pop_front();
    turn_passed.notify_all();
  };
  std::vector<std::thread> threads(tasks.size());
  for (size_t index = 0; index < tasks.size(); ++index) threads[index] = std::thread(run, index);
  for (std::thread& thread : threads) thread.join();
  return failure;
}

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
  if (!brief) PrintOut(FormatConfiguration(setup.configuration, setup.store));
  return RunSession(session, setup, results);
}

Status RunOnScratchData(const Plan& plan, std::vector<StepResult>& results) {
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

Status RunInPlace(const Session& session, std::vector<StepResult>& results) {
  const Command& command = session.command();
  const std::string& backup = session.configuration.backup.path;
  if (command.Gives("backup_dir") && command.Use().Count("backup") > 0 && HoldsBackup(backup)) {
    return {StatusCode::kAlreadyExists,
            backup + " holds a backup already; delete it, or give another --backup_dir"};
  }
  const SessionSetup setup = {command.store, session.configuration};
  PrintOut(FormatConfiguration(setup.configuration, setup.store));
  return RunSession(session, setup, results);
}

}  // namespace

Status RunPlan(const Plan& plan, std::vector<StepResult>& results) {
  if (!plan.sessions[0].command().scratch) return RunInPlace(plan.sessions[0], results);
  // The owner of the user's directories that do not exist yet, since it outlives all within them.
  ScratchSpace parents;
  for (const Session& session : plan.sessions) {
    const StoreFlags& store = session.command().store;
    WARMSTONE_RETURN_IF_ERROR(parents.Provide(store.db));
    if (!store.wal_dir.empty()) WARMSTONE_RETURN_IF_ERROR(parents.Provide(store.wal_dir));
  }
  return RunOnScratchData(plan, results);
}

}  // namespace warmstone
