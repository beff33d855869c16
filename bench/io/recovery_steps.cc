#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <utility>

#include "bench/families.h"
#include "bench/kv/records.h"
#include "bench/report/results.h"
#include "bench/run/scratch_space.h"
#include "cache/flash_cache.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "device/emulation/emulated_device.h"
#include "device/file_io.h"
#include "util/coding.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr size_t kRecoveredKeyBytes = 16;
constexpr size_t kRecoveredValueBytes = 100;
// Enough that nothing is evicted.
constexpr uint64_t kFlashBytesPerRow = 215;

EntryKey RecoveredKey(std::string_view bytes) {
  static const Secret secret("no secret", "recover_flash");
  return {EntryKind::kRow, bytes, &secret};
}

std::string RecoveredValue(uint64_t id) {
  std::string value(kRecoveredValueBytes, 'v');
  StoreFixed(value.data(), id);
  return value;
}

// Each row is missed and then offered, as by a store. It returns only if it fails.
Status FillAndDie(const FlashOptions& options, uint64_t rows) {
  const auto cache = FlashCache::Open(options, {.owner_caches_rows = true});
  if (!cache.ok()) return cache.status();
  (*cache)->Flush();  // It drops offers until it has seen all its slots.
  KeyBuffer keys(kRecoveredKeyBytes);
  std::string found;
  for (uint64_t id = 0; id < rows; ++id) {
    WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
    const EntryKey key = RecoveredKey(keys.Of(id));
    (*cache)->Lookup(key, found);
    (*cache)->Offer(key, RecoveredValue(id), {.may_wait = true});
  }
  // A routine checkpoint might leave some rows out.
  if ((*cache)->TakeCheckpoint([] { return "rows"; }, CheckpointKind::kLast))
    kill(getpid(), SIGKILL);
  return {StatusCode::kIoError, "the checkpoint failed: " + (*cache)->GetStatistics().last_error};
}

// The child touches nothing of the store, whose threads it does not have.
Status FillInKilledProcess(const FlashOptions& options, uint64_t rows) {
  const pid_t child = fork();
  if (child < 0) return ErrnoStatus("starting the process to kill", errno);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const Status failure = FillAndDie(options, rows);
    if (!Interrupted()) PrintDiagnostic("error", failure.message());
    _exit(1);
  }
  int ending = 0;
  if (RetryIfInterrupted([&] { return waitpid(child, &ending, 0); }) < 0) {
    return ErrnoStatus("waiting for the process to kill", errno);
  }
  if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL) return {};
  return {StatusCode::kIoError, "the process to kill failed before that"};
}

struct AbandonedFlash {
  ScratchSpace scratch;
  FlashOptions options;
  FlashEnvironment environment = {.owner_caches_rows = true};
  std::shared_ptr<FlashCache> reopened;
  Duration open_time{};
};

// An operation is an entry that came back. The time runs until the whole index has loaded.
Result<Workload> RecoveryWorkload(uint64_t rows, const StepContext& context) {
  const auto flash = std::make_shared<AbandonedFlash>();
  context.kept = flash;
  const Result<std::string> path = flash->scratch.NewDirectoryIn(context.testbed.flags().db);
  if (!path.ok()) return path.status();
  const uint64_t bytes = std::max(rows * kFlashBytesPerRow, 64 * kMiB);
  flash->options = {.devices = {{*path, bytes}},
                    .index_memory_bytes = bytes / 16,
                    .admission = Admission::kAll,
                    .required = true};
  WARMSTONE_RETURN_IF_ERROR(FillInKilledProcess(flash->options, rows));

  // The testbed owns the model, and outlives the cache.
  const std::shared_ptr<TimingModel> model(std::shared_ptr<void>(), context.testbed.data_model());
  flash->environment.wrap_device = [model](std::unique_ptr<Device> device, size_t /*index*/) {
    return WithTiming(std::move(device), model);
  };
  Workload workload = OneRequest("opening", [flash]() -> Result<Tally> {
    const TimePoint start = SystemClock().Now();
    auto cache = FlashCache::Open(flash->options, flash->environment);
    flash->open_time = SystemClock().Now() - start;
    if (!cache.ok()) return cache.status();
    flash->reopened = *std::move(cache);
    flash->reopened->Flush();
    return Tally{.ops = flash->reopened->GetStatistics().entries};
  });
  workload.annotate = [flash](StepResult& result) {
    if (!flash->reopened) return;
    const auto index_bytes = static_cast<double>(flash->reopened->GetStatistics().index_bytes);
    result.figures.push_back({"index_bytes_per_entry", result.measurement.PerOp(index_bytes)});
    result.figures.push_back({"open_seconds", Seconds(flash->open_time)});
  };
  return workload;
}

Result<std::string> CheckRecoveredRows(uint64_t rows, const StepContext& context) {
  FlashCache& cache = *std::any_cast<std::shared_ptr<AbandonedFlash>>(context.kept)->reopened;
  const uint64_t sampled = std::min<uint64_t>(rows, 1000);
  KeyBuffer keys(kRecoveredKeyBytes);
  std::string found;
  uint64_t hits = 0;
  for (uint64_t i = 0; i < sampled; ++i) {
    const uint64_t id = i * (rows / sampled);
    if (cache.Lookup(RecoveredKey(keys.Of(id)), found) && found == RecoveredValue(id)) ++hits;
  }
  std::string text = std::to_string(hits) + " of " + std::to_string(sampled) +
                     " sampled rows came back with their values";
  if (hits < sampled) return Status(StatusCode::kCorruption, "only " + text);
  return text;
}

class RecoveryFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override {
    flags.Group("Recovery");
    flags.Integer("recover_entries", rows_, {1, 10'000'000'000},
                  "Rows of 16 + 100 bytes that recover_flash caches");
  }

  std::vector<Step> Steps() const override {
    return {{.name = "recover_flash",
             .role = StepRole::kDevice,
             .help = "Load a scratch flash cache in --db that a killed process has filled",
             .make_workload = std::bind_front(RecoveryWorkload, rows_),
             .check = std::bind_front(CheckRecoveredRows, rows_)}};
  }

 private:
  int64_t rows_ = 1'000'000;
};

}  // namespace

std::unique_ptr<Family> NewRecoveryFamily() { return std::make_unique<RecoveryFamily>(); }

}  // namespace warmstone
