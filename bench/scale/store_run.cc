#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <functional>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "bench/kv/records.h"
#include "bench/run/scratch_space.h"
#include "bench/run/step.h"
#include "bench/scale/exact_lru.h"
#include "bench/scale/runs.h"
#include "cache/common/limits.h"
#include "cli/console.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/units.h"
#include "warmstone/store.h"

namespace warmstone {
namespace {

constexpr uint64_t kStoreRows = 100'000'000;
constexpr uint64_t kStoreFlashBytes = 2 * kGiB;
constexpr uint64_t kMeasuredGets = 2'000'000;
constexpr uint64_t kGetsPerBatch = 64;
constexpr uint64_t kInspectedGets = 20'000;
constexpr uint64_t kFlashBytesPerStoreRow = 132;  // 31 to a page.

using Ids = std::vector<uint32_t>;

struct LruOutcome {
  uint64_t rows = 0;
  uint64_t misses = 0;
  uint64_t disk_reads = 0;
};

// Random, so that neither disk nor flash holds more rows by compressing them.
std::string ValueOfRow(uint64_t id) {
  Dice dice(id);
  std::string value;
  value.reserve(kScaleRowValueBytes + sizeof id);
  while (value.size() < kScaleRowValueBytes) AppendFixed(value, dice.Next());
  value.resize(kScaleRowValueBytes);
  return value;
}

Status CheckAnswer(uint64_t id, const Result<std::string>& answer) {
  if (!answer.ok() || *answer == ValueOfRow(id)) return answer.status();
  return {StatusCode::kCorruption, fmt::format("row {} came back with a wrong value", id)};
}

Status GetEach(const Store& store, const Ids& ids) {
  KeyBuffer keys(kScaleKeyBytes);
  for (const uint32_t id : ids) WARMSTONE_RETURN_IF_ERROR(CheckAnswer(id, store.Get(keys.Of(id))));
  return {};
}

// It takes less of the processors, and most of the run's time goes on these.
Status GetTogether(const Store& store, const Ids& ids) {
  KeyBuffer buffer(kScaleKeyBytes);
  std::vector<std::string> keys;
  keys.reserve(ids.size());
  for (const uint32_t id : ids) keys.emplace_back(buffer.Of(id));
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  const std::vector<Result<std::string>> answers = store.MultiGet(views);
  for (size_t i = 0; i < ids.size(); ++i)
    WARMSTONE_RETURN_IF_ERROR(CheckAnswer(ids[i], answers[i]));
  return {};
}

void PrintFigure(std::string_view name, double value, int decimals) {
  PrintOut(fmt::format("{:<58}{:>14.{}f}\n", name, value, decimals));
}

void PrintCount(std::string_view name, uint64_t count) {
  PrintFigure(name, static_cast<double>(count), 0);
}

void PrintTimeSince(std::string_view name, TimePoint start) {
  PrintFigure(name, Seconds(SystemClock().Now() - start), 2);
}

// The requests come in numbered batches, so that any thread or process can make the same ones.
class StoreRun {
 public:
  StoreRun(ScaleFlags flags, std::string directory)
      : flags_(std::move(flags)), directory_(std::move(directory)) {}

  Status Run() const {
    PrintOut(fmt::format("A store of {} rows of {} + {} bytes, with {} of flash, under Zipf 0.99\n",
                         rows_, kScaleKeyBytes, kScaleRowValueBytes, FormatSize(flash_bytes_)));
    const uint64_t first = BatchesFor(flags_.fill_gets);
    WARMSTONE_RETURN_IF_ERROR(FillInKilledProcess(first));
    const uint64_t end = first + BatchesFor(kMeasuredGets);
    WARMSTONE_ASSIGN_OR_RETURN(Store store, Reopen());
    const Statistics before = store.GetStatistics();
    WARMSTONE_RETURN_IF_ERROR(
        InThreads(first, end, [&](uint64_t batch) { return GetEach(store, IdsOf(batch)); }));
    const Statistics after = store.GetStatistics();
    const uint64_t disk_reads = after.disk.reads - before.disk.reads;
    PrintCount("Gets measured", after.gets - before.gets);
    PrintCount("Lookups of theirs that bypassed the flash", after.flash.bypassed);
    PrintCount("Rows on flash after them", after.flash.rows);
    PrintCount("Blocks on flash after them", after.flash.entries - after.flash.rows);
    PrintFigure("Index and admission, bytes a row",
                Share(after.flash.index_bytes + after.flash.admission_bytes, after.flash.rows), 2);
    WARMSTONE_RETURN_IF_ERROR(InspectGets(store, end));
    WARMSTONE_RETURN_IF_ERROR(store.Close());

    const uint64_t gets = (end - first) * kGetsPerBatch;
    PrintFigure("Disk reads per Get", Share(disk_reads, gets), 4);
    // Blocks take a part of the flash, so the first LRU is the smaller.
    for (const auto& [name, rows] :
         {std::pair("LRU of the rows held", std::max(before.flash.rows, after.flash.rows)),
          std::pair("LRU of all that fit", after.flash.capacity_bytes / kFlashBytesPerStoreRow)}) {
      WARMSTONE_ASSIGN_OR_RETURN(const LruOutcome lru, RunLru(rows, first, end));
      PrintCount(fmt::format("{}: rows", name), lru.rows);
      PrintFigure(fmt::format("{}: misses per Get", name), Share(lru.misses, gets), 4);
      PrintFigure(fmt::format("{}: disk reads per Get", name), Share(lru.disk_reads, gets), 4);
      PrintFigure(fmt::format("{}: ours over that", name), Share(disk_reads, lru.disk_reads), 3);
    }
    return {};
  }

 private:
  uint64_t BatchesFor(uint64_t gets) const { return flags_.Scaled(gets) / kGetsPerBatch + 1; }
  // It tells the planned kill from any other, as for want of memory.
  std::string filled_mark_path() const { return directory_ + "/filled"; }

  Ids IdsOf(uint64_t batch) const {
    Dice dice(batch);
    Ids ids(kGetsPerBatch);
    for (uint32_t& id : ids) id = static_cast<uint32_t>(chooser_.Draw(dice));
    return ids;
  }

  Result<Store> Open(bool with_flash) const {
    Options options{.log = ConsoleLog()};
    options.dram_cache_bytes = std::max(flags_.Scaled(options.dram_cache_bytes), kMiB);
    if (with_flash) {
      options.flash = {.devices = {{directory_ + "/flash", flash_bytes_}}, .required = true};
    }
    return Store::Open(directory_ + "/db", options);
  }

  Status InThreads(uint64_t first, uint64_t end,
                   const std::function<Status(uint64_t)>& work) const {
    std::atomic<uint64_t> next = first;
    const auto take_turns = [&]() -> Status {
      for (uint64_t number = next++; number < end; number = next++) {
        WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
        WARMSTONE_RETURN_IF_ERROR(work(number));
      }
      return {};
    };
    std::vector<std::future<Status>> threads(flags_.threads > 0 ? flags_.threads : 4);
    for (std::future<Status>& thread : threads) thread = std::async(std::launch::async, take_turns);
    for (std::future<Status>& thread : threads) WARMSTONE_RETURN_IF_ERROR(thread.get());
    return {};
  }

  Status Load() const {
    constexpr uint64_t kParts = 4;
    const TimePoint start = SystemClock().Now();
    WARMSTONE_ASSIGN_OR_RETURN(Store store, Open(/*with_flash=*/false));
    const auto load_part = [&](uint64_t part) {
      BulkLoad load = store.default_table().NewBulkLoad();
      KeyBuffer keys(kScaleKeyBytes);
      for (uint64_t id = rows_ * part / kParts; id < rows_ * (part + 1) / kParts; ++id) {
        WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
        WARMSTONE_RETURN_IF_ERROR(load.Add(keys.Of(id), ValueOfRow(id)));
      }
      return load.Commit();
    };
    WARMSTONE_RETURN_IF_ERROR(InThreads(0, kParts, load_part));
    PrintTimeSince("Loading the store, s", start);
    return store.Close();
  }

  // This returns only if it fails.
  Status FillAndDie(uint64_t batches) const {
    WARMSTONE_RETURN_IF_ERROR(Load());
    const TimePoint start = SystemClock().Now();
    WARMSTONE_ASSIGN_OR_RETURN(const Store store, Open(/*with_flash=*/true));
    const auto get_batch = [&](uint64_t batch) {
      WARMSTONE_RETURN_IF_ERROR(ContinueLoading("the flash", Share(batch, batches)));
      return GetTogether(store, IdsOf(batch));
    };
    // A small flash fills sooner than its first checkpoint is synced, which no real kill would
    // meet.
    const uint64_t most = batches - batches / 32;
    WARMSTONE_RETURN_IF_ERROR(InThreads(0, most, get_batch));
    std::this_thread::sleep_for(std::chrono::seconds(3));
    WARMSTONE_RETURN_IF_ERROR(InThreads(most, batches, get_batch));
    const FlashStatistics flash = store.GetStatistics().flash;
    if (flash.evicted == 0) PrintDiagnostic("warning", "the flash is not full; raise --fill_gets");
    PrintTimeSince("Filling the flash, s", start);
    PrintCount("Gets before the kill", batches * kGetsPerBatch);
    PrintFigure("Flash used, %", 100 * Share(flash.used_bytes, flash.capacity_bytes), 1);
    PrintCount("Lookups that bypassed a slow flash", flash.bypassed);
    PrintCount("Offers dropped", flash.dropped);
    PrintCount("Blocks on flash at the kill", flash.entries - flash.rows);
    PrintCount("Rows on flash at the kill", flash.rows);
    if (std::ofstream(filled_mark_path())) kill(getpid(), SIGKILL);
    return ErrnoStatus(filled_mark_path(), errno);
  }

  Status FillInKilledProcess(uint64_t batches) const {
    const pid_t child = fork();
    if (child < 0) return ErrnoStatus("starting the process to kill", errno);
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      PrintDiagnostic("error", FillAndDie(batches).message());
      _exit(kExitFailed);
    }
    while (waitpid(child, nullptr, WNOHANG) == 0) {
      if (Interrupted()) kill(child, SIGKILL);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    if (std::ifstream(filled_mark_path())) return {};
    return {StatusCode::kIoError, "the process to kill failed before that"};
  }

  Result<Store> Reopen() const {
    const TimePoint start = SystemClock().Now();
    WARMSTONE_ASSIGN_OR_RETURN(Store store, Open(/*with_flash=*/true));
    PrintTimeSince("Open returns, s", start);
    while (store.GetStatistics().flash.devices_loading > 0) {
      WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    PrintTimeSince("The index has loaded, s", start);
    PrintCount("Rows on flash after reopening", store.GetStatistics().flash.rows);
    return store;
  }

  // One at a time, to tell the flash reads of a row that is found from those of one that is not.
  Status InspectGets(const Store& store, uint64_t first) const {
    Tally lookups;
    uint64_t reads_of_hits = 0;
    uint64_t reads_of_misses = 0;
    Statistics after = store.GetStatistics();
    for (uint64_t batch = first; batch < first + kInspectedGets / kGetsPerBatch; ++batch) {
      for (const uint32_t id : IdsOf(batch)) {
        WARMSTONE_RETURN_IF_ERROR(GetEach(store, {id}));
        const Statistics before = std::exchange(after, store.GetStatistics());
        if (after.dram.row_hits > before.dram.row_hits) continue;
        const bool hit = after.flash.row_hits > before.flash.row_hits;
        if (!hit && after.flash.hits > before.flash.hits) continue;  // Its block was there.
        ++lookups.lookups;
        lookups.found += hit ? 1 : 0;
        (hit ? reads_of_hits : reads_of_misses) +=
            after.latencies.flash_read.count() - before.latencies.flash_read.count();
      }
    }
    PrintFigure("Flash reads per hit", Share(reads_of_hits, lookups.found), 3);
    PrintFigure("Flash reads per miss", Share(reads_of_misses, lookups.lookups - lookups.found), 3);
    return {};
  }

  // The LRU is never killed. Its misses go to the same store without flash.
  Result<LruOutcome> RunLru(uint64_t capacity, uint64_t first, uint64_t end) const {
    ExactLru lru(static_cast<uint32_t>(rows_), capacity);
    for (uint64_t batch = 0; batch < first; ++batch) {
      WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
      for (const uint32_t id : IdsOf(batch)) lru.Use(id);
    }
    Ids misses;
    for (uint64_t batch = first; batch < end; ++batch) {
      for (const uint32_t id : IdsOf(batch)) {
        if (!lru.Use(id)) misses.push_back(id);
      }
    }
    WARMSTONE_ASSIGN_OR_RETURN(const Store store, Open(/*with_flash=*/false));
    const uint64_t reads_at_open = store.GetStatistics().disk.reads;
    WARMSTONE_RETURN_IF_ERROR(
        InThreads(0, misses.size(), [&](uint64_t at) { return GetEach(store, {misses[at]}); }));
    return LruOutcome{lru.size(), misses.size(), store.GetStatistics().disk.reads - reads_at_open};
  }

  const ScaleFlags flags_;
  const std::string directory_;
  const uint64_t rows_ = flags_.Scaled(kStoreRows);
  const uint64_t flash_bytes_ = std::max(flags_.Scaled(kStoreFlashBytes), kMinFlashDeviceBytes);
  const KeyChooser chooser_{rows_, {.distribution = KeyDistribution::kZipf}};
};

}  // namespace

Status RunStoreAtScale(const ScaleFlags& flags) {
  ScratchSpace scratch;
  WARMSTONE_ASSIGN_OR_RETURN(std::string directory, scratch.NewDirectoryIn(flags.directory));
  return StoreRun(flags, std::move(directory)).Run();
}

}  // namespace warmstone
