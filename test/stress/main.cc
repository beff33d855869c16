#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "cli/console.h"
#include "cli/flags.h"
#include "test/stress/supervisor.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"
#include "util/clock.h"
#include "util/text.h"

namespace warmstone::stress {
namespace {

// The program ends once it has reached them all.
struct Goals {
  int64_t seconds = 0;
  int64_t kills = 10;
  int64_t power_losses = 10;
  int64_t operations = 0;
};

bool HasDirectIo(const ScratchDirectory& scratch) {
  const int descriptor = ::open((scratch / "probe").c_str(), O_CREAT | O_RDWR | O_DIRECT, 0600);
  return descriptor >= 0 && ::close(descriptor) == 0;
}

int64_t SecondsSince(TimePoint start) {
  return (SystemClock().Now() - start) / std::chrono::seconds(1);
}

bool Reached(const Goals& goals, const Tally& tally, TimePoint start) {
  constexpr uint64_t kRunsToUseFlash = 300;
  return SecondsSince(start) >= goals.seconds &&
         std::cmp_greater_equal(tally.kills.total(), goals.kills) &&
         std::cmp_greater_equal(tally.power_losses.total(), goals.power_losses) &&
         std::cmp_greater_equal(tally.operations(), goals.operations) &&
         ((tally.used_flash() && tally.met_load_and_false_match()) ||
          tally.runs >= kRunsToUseFlash);
}

// Returns, and so removes its files, only if it has found nothing.
void RunJob(uint64_t seed, const Goals& goals, Tally& tally, TimePoint start) {
  const ScratchDirectory scratch;
  const double share_of_kills =
      static_cast<double>(goals.kills) / static_cast<double>(goals.kills + goals.power_losses);
  Supervisor supervisor({seed, {scratch.path()}, HasDirectIo(scratch), share_of_kills}, tally);
  while (!tally.failed && !Reached(goals, tally, start)) {
    if (const Status status = supervisor.RunChild(); !status.ok()) {
      PrintErr(supervisor.RecentRuns());
      PrintDiagnostic("error", fmt::format("with seed {}, {}; its files are in {}", seed,
                                           status.message(), scratch.path()));
      std::_Exit(kExitFailed);
    }
    ShowProgress(fmt::format("{} kills, {} power losses, {} operations", tally.kills.total(),
                             tally.power_losses.total(), tally.operations()));
  }
  ShowProgress("");
}

int RunJobs(uint64_t seed, int64_t jobs, const Goals& goals) {
  PrintOut(fmt::format("seed {}, RocksDB {}\n", seed, RocksDbVersion()));
  const SharedMemory<Tally> tally = MakeSharedMemory<Tally>();
  const TimePoint start = SystemClock().Now();
  for (int64_t job = 0; job < jobs; ++job) {
    const pid_t child = ::fork();
    if (child < 0) tally->failed = true;
    if (child != 0) continue;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    RunJob(seed + job, goals, *tally, start);
    std::_Exit(kExitDone);
  }
  for (int status = 0; ::wait(&status) > 0;) {
    if (status != 0) tally->failed = true;
  }
  PrintOut(tally->ToString());
  if (tally->failed) return kExitFailed;
  if (!tally->used_flash()) {
    PrintDiagnostic("error", "flash served no row or no block, or kept no row through a crash");
    return kExitFailed;
  }
  if (!tally->met_load_and_false_match()) {
    PrintDiagnostic("error",
                    "no crash or no put came while flash loaded, or no row matched falsely");
    return kExitFailed;
  }
  PrintOut(
      fmt::format("No wrong answer, lost write, crash or hang in {} s.\n", SecondsSince(start)));
  return kExitDone;
}

int Main(const std::vector<std::string>& arguments) {
  int64_t seed = 0;
  int64_t jobs = 1;
  Goals goals;
  FlagSet flags("warmstone_stress", "[FLAGS]",
                "Works a store from many threads, through kills and simulated power losses, and\n"
                "checks every answer against a model. It runs until every goal is reached. Its\n"
                "files go under $WARMSTONE_SCRATCH, or else into the build directory.");
  flags.Integer("seed", seed, {}, "Decides all but the threads' timing. By default, a fresh one");
  flags.Integer("jobs", jobs, {1, 256}, "Stores side by side, each with the next seed");
  flags.Group("Goals");
  flags.Integer("duration", goals.seconds, {}, "Seconds");
  flags.Integer("kills", goals.kills, {1, 1'000'000'000}, "Kills with SIGKILL");
  flags.Integer("power_losses", goals.power_losses, {1, 1'000'000'000}, "Simulated power losses");
  flags.Integer("operations", goals.operations, {}, "Checked reads and writes");
  const std::string help = flags.Help();
  const Result<std::vector<std::string>> rest = flags.Parse(arguments);
  if (!rest.ok() || !rest->empty()) {
    PrintDiagnostic("error",
                    rest.ok() ? "unexpected " + Quote(rest->front()) : rest.status().message());
    return kExitWrongUsage;
  }
  if (flags.help_wanted() || flags.version_wanted()) {
    PrintOut(flags.help_wanted() ? help : VersionLine("warmstone_stress"));
    return kExitDone;
  }
  return RunJobs(flags.given("seed") ? seed : TestSeed() >> 1, jobs, goals);
}

}  // namespace
}  // namespace warmstone::stress

int main(int argc, char** argv) { return warmstone::stress::Main({argv + 1, argv + argc}); }
