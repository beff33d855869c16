#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <limits>
#include <utility>
#include <vector>

#include "bench/kv/records.h"
#include "bench/run/scratch_space.h"
#include "bench/run/step.h"
#include "bench/scale/runs.h"
#include "bench/scale/skeleton_flash.h"
#include "cache/flash_cache.h"
#include "cache/flash_settings.h"
#include "cli/console.h"
#include "util/errors.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr uint64_t kFullSizeRows = 500'000'000;
constexpr uint64_t kScaleBlockBytes = 28 * kKiB;
constexpr uint64_t kBlocksPerFile = 64 * kMiB / kScaleBlockBytes;
// With the index log, and a little to spare, so that nothing is evicted.
constexpr uint64_t kFlashBytesPerScaleRow = 146;
constexpr uint64_t kFlashBytesPerScaleBlock = kScaleBlockBytes * 104 / 100;
constexpr uint64_t kSpareFlashBytes = 32 * kMiB;
constexpr uint64_t kIndexLimitBytesPerRow = 6;

constexpr uint64_t kSettlingCheckpoints = 16;
constexpr uint64_t kMeasuredCheckpoints = 300;
constexpr double kNotYetTimed = std::numeric_limits<double>::infinity();

struct EngineFigures {
  double offered = 0;
  double held = 0;
  double evicted = 0;
  double flash_used_percent = 0;
  double fill_seconds = 0;
  double bytes_per_admission = 0;
  double bytes_per_erase = 0;
  double slowest_lookup_us = kNotYetTimed;
  double rare_lookup_us = kNotYetTimed;
  double saved = 0;
  double loaded = 0;
  double open_ms = kNotYetTimed;
  double loaded_per_second = 0;
  double counted_bytes_per_entry = 0;
  double buffer_bytes_per_entry = 0;
  double filled_resident_bytes_per_entry = 0;
  double loaded_resident_bytes_per_entry = 0;
};

double ResidentBytes() {
  double total_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

// Or memory that an earlier cache has freed would hide the growth of the next.
double ResidentBytesAfterTrim() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return ResidentBytes();
}

double SecondsSince(TimePoint start) { return Seconds(SystemClock().Now() - start); }

// One cache of one size, from empty to reloaded.
class EngineRun {
 public:
  EngineRun(EntryKind kind, uint64_t entries, ScaleFlags flags)
      : kind_(kind), entries_(std::max<uint64_t>(entries, 1)), flags_(std::move(flags)) {}

  Result<EngineFigures> Run() {
    WARMSTONE_RETURN_IF_ERROR(MakeFlash());
    WARMSTONE_RETURN_IF_ERROR(MeasureFilling());
    MeasureLookups();
    WARMSTONE_RETURN_IF_ERROR(MeasureSaving());
    for (int64_t round = 0; round < flags_.rounds; ++round) {
      WARMSTONE_RETURN_IF_ERROR(MeasureLoading());
    }
    return figures_;
  }

 private:
  bool has_rows() const { return kind_ == EntryKind::kRow; }

  EntryKey KeyOf(uint64_t id, KeyBuffer& keys) const {
    const auto file = static_cast<uint32_t>(Mix64(id / kBlocksPerFile));
    return {kind_, keys.Of(id), &secret_, has_rows() ? 0 : file};
  }

  Status MakeFlash() {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string path, scratch_.NewDirectoryIn(flags_.directory));
    const uint64_t entry_bytes = has_rows() ? kFlashBytesPerScaleRow : kFlashBytesPerScaleBlock;
    const uint64_t flash_bytes = entries_ * entry_bytes + kSpareFlashBytes;
    options_ = {.devices = {{path, flash_bytes}}, .admission = Admission::kAll, .required = true};
    options_.index_memory_bytes =
        std::max(IndexMemoryBytes(options_), entries_ * kIndexLimitBytesPerRow);
    WARMSTONE_ASSIGN_OR_RETURN(flash_, SkeletonFlash::Make(path, flash_bytes));
    return {};
  }

  Status Open() {
    const auto wrap = [this](std::unique_ptr<Device> file, size_t /*index*/) {
      return flash_->InPlaceOf(std::move(file));
    };
    WARMSTONE_ASSIGN_OR_RETURN(cache_, FlashCache::Open(options_, {.log = ConsoleLog(),
                                                                   .wrap_device = wrap,
                                                                   .owner_caches_rows = true}));
    return {};
  }

  // The heat stands for the miss before it, so that admission takes its memory too.
  Status Admit(uint64_t id, KeyBuffer& keys) const {
    constexpr int kMostTries = 100;
    for (int tries = 0; tries < kMostTries; ++tries) {
      if (cache_->Offer(KeyOf(id, keys), value_, {.inherited_heat = 1, .may_wait = true}))
        return {};
    }
    return {StatusCode::kIoError, fmt::format("the cache keeps refusing entry {}", id)};
  }

  Status Save(CheckpointKind kind) const {
    if (cache_->TakeCheckpoint([] { return "scale"; }, kind)) return {};
    return {StatusCode::kIoError, "a checkpoint failed: " + cache_->GetStatistics().last_error};
  }

  Status AdmitShare(std::atomic<uint64_t>& next_id) const {
    constexpr uint64_t kIdsAtOnce = 1024;
    KeyBuffer keys(kScaleKeyBytes);
    while (true) {
      const uint64_t first = next_id.fetch_add(kIdsAtOnce);
      if (first >= entries_) return {};
      WARMSTONE_RETURN_IF_ERROR(ContinueLoading("the cache", Share(first, entries_)));
      for (uint64_t id = first; id < std::min(first + kIdsAtOnce, entries_); ++id) {
        WARMSTONE_RETURN_IF_ERROR(Admit(id, keys));
      }
    }
  }

  Status Fill() const {
    std::atomic<uint64_t> next_id = 0;
    std::vector<std::future<Status>> fillers(flags_.threads > 0 ? flags_.threads : 2);
    for (std::future<Status>& filler : fillers) {
      filler = std::async(std::launch::async, [&] { return AdmitShare(next_id); });
    }
    for (std::future<Status>& filler : fillers) {
      while (filler.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (cache_->CheckpointDue()) WARMSTONE_RETURN_IF_ERROR(Save(CheckpointKind::kRoutine));
      }
      WARMSTONE_RETURN_IF_ERROR(filler.get());
    }
    return Save(CheckpointKind::kLast);
  }

  Status MeasureFilling() {
    const double resident_bytes = ResidentBytesAfterTrim();
    const TimePoint start = SystemClock().Now();
    WARMSTONE_RETURN_IF_ERROR(Open());
    cache_->Flush();
    WARMSTONE_RETURN_IF_ERROR(Fill());
    const FlashStatistics full = cache_->GetStatistics();
    figures_.fill_seconds = SecondsSince(start);
    figures_.offered = static_cast<double>(entries_);
    figures_.held = static_cast<double>(full.entries);
    figures_.evicted = static_cast<double>(full.evicted);
    figures_.flash_used_percent = 100 * Share(full.used_bytes, full.capacity_bytes);
    figures_.counted_bytes_per_entry = Share(full.index_bytes + full.admission_bytes, full.entries);
    figures_.buffer_bytes_per_entry = Share(full.buffer_bytes, full.entries);
    figures_.filled_resident_bytes_per_entry = (ResidentBytes() - resident_bytes) / figures_.held;
    return {};
  }

  void MeasureLookups() {
    Dice dice(entries_);
    KeyBuffer keys(kScaleKeyBytes);
    std::string found;
    std::vector<double> times_us(flags_.lookups);
    for (int64_t round = 0; round < flags_.rounds; ++round) {
      for (double& time_us : times_us) {
        const EntryKey key = KeyOf(dice.Below(2 * entries_), keys);
        const TimePoint start = SystemClock().Now();
        cache_->Lookup(key, found);
        time_us = 1e6 * SecondsSince(start);
      }
      std::ranges::sort(times_us);
      const size_t last = times_us.size() - 1;
      figures_.slowest_lookup_us = std::min(figures_.slowest_lookup_us, times_us[last]);
      figures_.rare_lookup_us = std::min(figures_.rare_lookup_us, times_us[last - last / 10'000]);
    }
  }

  // The mean of what is written for one call of `change` and a routine checkpoint.
  Result<double> BytesPerChange(uint64_t count, const std::function<Status()>& change) const {
    const uint64_t before_bytes = cache_->GetStatistics().bytes_written;
    for (uint64_t done = 0; done < count; ++done) {
      WARMSTONE_RETURN_IF_ERROR(change());
      WARMSTONE_RETURN_IF_ERROR(Save(CheckpointKind::kRoutine));
    }
    return Share(cache_->GetStatistics().bytes_written - before_bytes, count);
  }

  Status MeasureSaving() {
    KeyBuffer keys(kScaleKeyBytes);
    uint64_t new_id = entries_;
    uint64_t old_id = 0;
    const auto admit = [&] { return Admit(new_id++, keys); };
    const auto erase = [&] {
      cache_->Erase(KeyOf(old_id++, keys));
      return Status();
    };
    // These pay for the whole records that filling has left owing.
    WARMSTONE_RETURN_IF_ERROR(BytesPerChange(kSettlingCheckpoints, admit).status());
    WARMSTONE_ASSIGN_OR_RETURN(figures_.bytes_per_admission,
                               BytesPerChange(kMeasuredCheckpoints, admit));
    WARMSTONE_ASSIGN_OR_RETURN(figures_.bytes_per_erase,
                               BytesPerChange(kMeasuredCheckpoints, erase));
    WARMSTONE_RETURN_IF_ERROR(Save(CheckpointKind::kLast));
    figures_.saved = static_cast<double>(cache_->GetStatistics().entries);
    return {};
  }

  Status MeasureLoading() {
    WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
    cache_.reset();
    const double resident_bytes = ResidentBytesAfterTrim();
    const TimePoint start = SystemClock().Now();
    WARMSTONE_RETURN_IF_ERROR(Open());
    figures_.open_ms = std::min(figures_.open_ms, 1e3 * SecondsSince(start));
    cache_->Flush();
    const double seconds = SecondsSince(start);
    figures_.loaded = static_cast<double>(cache_->GetStatistics().entries);
    figures_.loaded_per_second = std::max(figures_.loaded_per_second, figures_.loaded / seconds);
    figures_.loaded_resident_bytes_per_entry =
        std::max(figures_.loaded_resident_bytes_per_entry,
                 (ResidentBytes() - resident_bytes) / figures_.held);
    return {};
  }

  const EntryKind kind_;
  const uint64_t entries_;
  const ScaleFlags flags_;
  const Secret secret_{NewSecretMaterial(), "scale"};
  const std::string value_ = std::string(has_rows() ? kScaleRowValueBytes : kScaleBlockBytes, 'v');
  ScratchSpace scratch_;
  FlashOptions options_;
  std::unique_ptr<SkeletonFlash> flash_;
  std::shared_ptr<FlashCache> cache_;
  EngineFigures figures_;
};

void PrintSideBySide(const EngineFigures& small, const EngineFigures& large) {
  const auto print = [&](std::string_view name, double EngineFigures::*figure, int decimals) {
    const std::string ratio =
        small.*figure > 0 ? fmt::format("{:.2f}", large.*figure / small.*figure) : "-";
    PrintOut(fmt::format("{:<50}{:>14.{}f}{:>14.{}f}{:>9}\n", name, small.*figure, decimals,
                         large.*figure, decimals, ratio));
  };
  PrintOut(fmt::format("{:<50}{:>14}{:>14}{:>9}\n", "", "a hundredth", "whole", "ratio"));
  print("Entries offered", &EngineFigures::offered, 0);
  print("Entries held", &EngineFigures::held, 0);
  print("Entries evicted", &EngineFigures::evicted, 0);
  print("Flash used, %", &EngineFigures::flash_used_percent, 1);
  print("Filling, s", &EngineFigures::fill_seconds, 1);
  print("Bytes written for an admission and a checkpoint", &EngineFigures::bytes_per_admission, 0);
  print("Bytes written for an erase and a checkpoint", &EngineFigures::bytes_per_erase, 0);
  print("99.99th percentile of lookups, us", &EngineFigures::rare_lookup_us, 1);
  print("Slowest lookup, us", &EngineFigures::slowest_lookup_us, 1);
  print("Open returns, ms", &EngineFigures::open_ms, 2);
  print("Entries saved", &EngineFigures::saved, 0);
  print("Entries loaded", &EngineFigures::loaded, 0);
  print("Loading, entries a second", &EngineFigures::loaded_per_second, 0);
  print("Index and admission, bytes an entry", &EngineFigures::counted_bytes_per_entry, 2);
  print("Buffers, bytes an entry", &EngineFigures::buffer_bytes_per_entry, 2);
  print("Resident growth by filling, bytes an entry",
        &EngineFigures::filled_resident_bytes_per_entry, 2);
  print("Resident growth by loading, bytes an entry",
        &EngineFigures::loaded_resident_bytes_per_entry, 2);
}

}  // namespace

Status RunEngineAtScale(EntryKind kind, const ScaleFlags& flags) {
  const bool rows = kind == EntryKind::kRow;
  const uint64_t entries = flags.Scaled(rows ? kFullSizeRows : kTiB / kScaleBlockBytes);
  PrintOut(
      rows ? fmt::format("{} rows of {} + {} bytes\n", entries, kScaleKeyBytes, kScaleRowValueBytes)
           : fmt::format("{} of blocks of {}, {} to a file\n",
                         FormatSize(entries * kScaleBlockBytes), FormatSize(kScaleBlockBytes),
                         kBlocksPerFile));
  WARMSTONE_ASSIGN_OR_RETURN(const EngineFigures small,
                             EngineRun(kind, entries / 100, flags).Run());
  WARMSTONE_ASSIGN_OR_RETURN(const EngineFigures large, EngineRun(kind, entries, flags).Run());
  PrintSideBySide(small, large);
  PrintOut(fmt::format(
      "The flash is a test device in DRAM, which keeps no items. Half the lookups are of cached\n"
      "keys: each searches the index, reads a blank item, checks it and misses. Times are the "
      "best\n"
      "of {} rounds, each of {} lookups or of one load. Bytes written are the mean of {}\n"
      "checkpoints. Resident memory leaves out the device's own.\n\n",
      flags.rounds, flags.lookups, kMeasuredCheckpoints));
  return {};
}

}  // namespace warmstone
