#include <string>
#include <vector>

#include "bench/scale/runs.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr const char* kScaleIntroduction =
    "Measures the flash cache at size. Each run takes about ten minutes on two cores.\n"
    "  rows    The engine with 500 million rows, on a test device, beside a hundredth of them\n"
    "  blocks  The same with 1 TiB of blocks\n"
    "  store   100 million rows and 2 GiB of flash on real files, killed and reopened, beside an\n"
    "          exact LRU; it takes 15 GB of disk";

int Fail(const Status& status, int exit_status) {
  PrintDiagnostic("error", status.message());
  return exit_status;
}

int Main(const std::vector<std::string>& arguments) {
  ScaleFlags given;
  FlagSet flags("warmstone_scale", "[FLAG...] rows|blocks|store", kScaleIntroduction);
  flags.Group("Run");
  flags.Text("dir", given.directory, "DIR", "For scratch files; it has to allow direct I/O");
  flags.Real("scale", given.scale, {1e-4, 10}, "Multiplies the data and the caches");
  flags.Integer("threads", given.threads, {0, 1024}, "Clients; 0 is two, or four for store");
  flags.Integer("rounds", given.rounds, {1, 100}, "Of lookups and of loads; the best counts");
  flags.Integer("lookups", given.lookups, {1, 100'000'000}, "In each round");
  flags.Integer("fill_gets", given.fill_gets, {1, 1'000'000'000'000},
                "For store: the Gets before the kill, times --scale");
  const std::string help = flags.Help();
  const Result<std::vector<std::string>> operands = flags.Parse(arguments);
  if (!operands.ok()) return Fail(operands.status(), kExitWrongUsage);
  if (flags.help_wanted() || flags.version_wanted()) {
    PrintOut(flags.help_wanted() ? help : VersionLine("warmstone_scale"));
    return kExitDone;
  }
  const std::string run = operands->size() == 1 ? operands->front() : "";
  if (run != "rows" && run != "blocks" && run != "store") {
    return Fail(InvalidArgument("name one run: rows, blocks or store"), kExitWrongUsage);
  }
  CatchInterrupts();
  const EntryKind kind = run == "rows" ? EntryKind::kRow : EntryKind::kBlock;
  Status status = run == "store" ? RunStoreAtScale(given) : RunEngineAtScale(kind, given);
  if (status.ok()) status = OutputStatus();
  return status.ok() ? kExitDone : Fail(status, kExitFailed);
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) { return warmstone::Main({argv + 1, argv + argc}); }
