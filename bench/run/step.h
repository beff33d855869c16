// The steps that --benchmarks can name, and the families that they come in.
#pragma once

#include <any>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/run/workload.h"

namespace warmstone {

class FlagSet;
class Testbed;
struct Measurement;

// The flags that every family of workloads shares.
struct RunFlags {
  int64_t threads = 1;
  double duration = 0;  // In seconds. It replaces the count of random operations.
  int64_t reads = -1;   // For each thread. Negative leaves it to the step.
  int64_t seed = 0;
  double scale = 1;  // Of the tables that a step loads.

  int64_t warmup_reads = 0;
  int64_t warmup_writes = 0;
  bool warmup_once = false;
  // The runner sees to these two.
  double think_ms = 0;
  double rate = 0;

  // `ops_per_thread` for each of the threads.
  RunLimits Counted(uint64_t ops_per_thread) const {
    const auto clients = static_cast<uint64_t>(threads);
    const bool overflows = ops_per_thread > kUnlimitedOps / clients;
    return {.total_ops = overflows ? kUnlimitedOps : ops_per_thread * clients};
  }
  // No limit without --duration.
  RunLimits Timed() const { return {.duration = FromSeconds(duration)}; }
  // For a step with no count of its own: --duration, or else --reads, or else ten seconds.
  RunLimits Limits() const {
    if (duration > 0) return Timed();
    return reads >= 0 ? Counted(reads) : RunLimits{.duration = FromSeconds(10)};
  }
};

// What it refers to outlives the step's workload.
struct StepContext {
  Testbed& testbed;
  const RunFlags& run;
  // For the requests. It differs from run to run on one store, and is equal on all sides.
  uint64_t seed = 0;
  // The workload will only warm the caches up, so its commits need not be durable.
  bool warming_up = false;
  // Empty at first. The step may keep there what should last from one of its runs to the next.
  std::any& kept;

  // As the flags ask for them.
  ClientGroup clients() const { return {run.threads, Dice(seed), run.Limits()}; }
};

enum class StepRole {
  kFill,  // Starts from an empty database.
  kWrite,
  kRead,    // May write too, as transactions do.
  kDevice,  // Goes past the store and its caches.
  kMaintain,
  kCopy,    // Uses the backup directory.
  kReopen,  // Or waits for what an open has begun.
  kCrash,   // The step before it runs in a process that is killed.
  kStats,   // Only prints.
};

struct Step {
  std::string_view name;
  StepRole role = StepRole::kRead;
  std::string_view help;
  // Called for each measured run, and for a warm-up, maybe all on one store.
  std::function<Result<Workload>(const StepContext&)> make_workload;
  // The end of the result line, such as "(5 of 8 found)". Null if it has none.
  std::string (*summarize)(const Measurement& measurement) = nullptr;

  // Optional. Loads the step's tables if they are missing, with the delays off, and often calls
  // ContinueLoading(). A comparison loads once, without flash, and then copies the database.
  std::function<Status(const StepContext&)> load;
  // Optional. Runs after the step's last run on a store, with the delays off, and says what it
  // found to hold. An error fails the benchmark.
  std::function<Result<std::string>(const StepContext&)> check;
  // Its requests are a sequence, like a trace's, and no random draws. So the measured clients do
  // the warm-up, and each run needs a store of its own.
  bool sequential = false;
  // It uses Testbed::engine() and never store(), so stock RocksDB can run it too.
  bool suits_peers = false;
};

// Reads "fillseq,readrandom". An unknown name is kInvalidArgument, with the nearest valid one.
Result<std::vector<Step>> ParseSteps(std::string_view list, std::span<const Step> known);

// Fails with kClosed once the user has interrupted.
Status CheckNotInterrupted();

// Shows how far a load has come, from 0 to 1. Fails once the user has interrupted. Cheap enough for
// each batch of rows, and safe from many threads.
Status ContinueLoading(std::string_view what, double fraction_done);

// What a sweep has to do again when a flag changes.
enum class FlagReach {
  kData,      // Load.
  kCaches,    // Copy the loaded database, and warm it up.
  kRequests,  // Nothing.
};

// How a command line uses the steps.
struct StepUse {
  std::span<const Step> steps;
  const RunFlags& run;
  bool use_existing_db = false;
  bool many_passes = false;  // The list of steps may be run more than once.

  size_t Count(std::string_view name) const;
};

// Steps with flags of their own. Each command line, and each point of a sweep, gets a new object,
// which holds the flags' values and outlives its steps and their workloads.
class Family {
 public:
  virtual ~Family() = default;

  // Starts a group of its own in `flags`.
  virtual void AddFlags(FlagSet& /*flags*/) {}
  // Called after parsing, and for the help.
  virtual std::vector<Step> Steps() const = 0;
  // Of one of this family's flags.
  virtual FlagReach ReachOf(std::string_view /*flag*/) const { return FlagReach::kData; }

  // These two are called in turn, and only if one of the family's steps is to run.
  // Finishes reading the flags. An error is wrong usage.
  virtual Status Resolve(const StepUse& /*use*/) { return {}; }
  // Checks input files before any database is touched. Returns lines for the output's header.
  virtual Result<std::string> Prepare(const StepUse& /*use*/) { return std::string(); }
};

}  // namespace warmstone
