#include "db/advisor/forecaster.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "cache/common/limits.h"
#include "cache/format/layout.h"
#include "cache/index/index.h"
#include "cache/memory_shares.h"

namespace warmstone {
namespace {

constexpr double kScanBytesPerDiskRead = 256 * kKiB;
// Beside its value: a header, the seal, and its part of the index log.
constexpr double kFlashBytesBesideRow = 36;
constexpr double kFlashBytesBesideBlock = 80;
constexpr double kDramBytesBesideRow = 80;
// DRAM's hits never reach the sample, yet flash keeps a copy of each row that stays there.
constexpr double kShareOfDramThatStays = 0.7;
constexpr uint64_t kLeastModelEntries = 50;
// However large the flash, a model needs no more to tell its keys apart.
constexpr uint64_t kSketchBytesPerKey = 16;

struct Geometry {
  double capacity_bytes = 0;
  uint32_t max_entry_bytes = 0;
};

Geometry GeometryOf(uint64_t flash_bytes) {
  if (flash_bytes == 0) return {};
  const uint64_t count = (flash_bytes - 1) / kMaxFlashDeviceBytes + 1;
  const Layout layout(flash_bytes / count, ChooseRegionBytes(flash_bytes / count));
  return {static_cast<double>(count * layout.capacity_bytes()), layout.region_bytes() / 8 * 7};
}

}  // namespace

// What a model has made of the stretches so far.
struct Forecaster::Tally {
  ReadTotals totals;
  double missed_reads = 0;
  double uncacheable_reads = 0;  // Not among those.
  double scanned_bytes = 0;
  double missed_scan_bytes = 0;
  double used_bytes = 0;
};

Forecaster::Forecaster(const Sample& sample, std::span<const TableFacts> facts, bool caches_rows)
    : sample_(sample),
      facts_(facts),
      caches_rows_(caches_rows),
      scale_(std::ldexp(1.0, sample.level)),
      tables_(facts.size()) {
  for (const Stretch& stretch : sample.stretches) totals_ += stretch.totals;
  StudyTables();
  MakeSteps();
}

double Forecaster::StoredRowBytes(size_t table, double bytes) const {
  return bytes * tables_[table].compression + kFlashBytesBesideRow;
}

void Forecaster::StudyTables() {
  struct Sums {
    double rows = 0;
    double bytes = 0;
    double costed_rows = 1;  // One row of the usual cost stands in while none is known.
    double cost = 1;
  };
  std::vector<Sums> sums(tables_.size());
  Sums all;
  for (const SampledRead& read : sample_.reads) {
    if (read.kind != ReadKind::kRow) continue;
    for (Sums* sum : {&sums[read.table], &all}) {
      ++sum->rows;
      sum->bytes += SizeOfCode(read.size);
      if (read.cost == SampledRead::kUnknownCost) continue;
      ++sum->costed_rows;
      sum->cost += static_cast<double>(read.cost) / SampledRead::kCostOfOneRead;
    }
  }
  row_cost_ = all.cost / all.costed_rows;
  double stored_bytes = 0;
  for (size_t i = 0; i < tables_.size(); ++i) {
    const SampledTable& sampled = sample_.tables[i];
    if (sampled.compressed_row_bytes < sampled.row_bytes) {
      tables_[i].compression = ShareOf(sampled.compressed_row_bytes, sampled.row_bytes);
    }
    tables_[i].row_cost = sums[i].cost / sums[i].costed_rows;
    tables_[i].row_bytes = ShareOf(sums[i].bytes, sums[i].rows);
    stored_bytes += sums[i].rows * StoredRowBytes(i, tables_[i].row_bytes);
  }
  if (!caches_rows_) return;
  dram_copy_bytes_ = static_cast<double>(sample_.setup.dram_bytes) * kShareOfDramThatStays *
                     ShareOf(stored_bytes, all.bytes + all.rows * kDramBytesBesideRow);
}

void Forecaster::MakeSteps() {
  std::unordered_map<uint64_t, uint32_t> keys;
  std::vector<double> row_bytes(tables_.size());  // Of all that were read, once each.
  std::vector<double> block_bytes(tables_.size());
  double reads = 0;
  double placed_reads = 0;
  const SampledRead* next = sample_.reads.data();
  for (const Stretch& stretch : sample_.stretches) {
    stretch_starts_.push_back(steps_.size());
    for (const SampledRead* end = next + stretch.read_count; next != end; ++next) {
      const SampledRead& read = *next;
      const bool row = read.kind == ReadKind::kRow;
      const bool scan = read.kind == ReadKind::kScanExtent;
      const TableFacts& facts = facts_[read.table];
      const bool uses_rows = caches_rows_ && facts.policy != CachePolicy::kKeep;
      if (read.kind == (uses_rows ? ReadKind::kBlockOfRow : ReadKind::kRow)) continue;
      const double cost = read.cost == SampledRead::kUnknownCost
                              ? tables_[read.table].row_cost
                              : static_cast<double>(read.cost) / SampledRead::kCostOfOneRead;
      if (!scan) (facts.placed ? placed_reads : reads) += cost * (1 + read.repeats);
      if (facts.placed) continue;

      const double bytes = row ? StoredRowBytes(read.table, SizeOfCode(read.size))
                               : SizeOfCode(read.size) + kFlashBytesBesideBlock;
      const auto [key, is_new] = keys.try_emplace(uint64_t{read.name} * 2 + uint64_t{row},
                                                  static_cast<uint32_t>(keys.size()));
      if (is_new) (row ? row_bytes : block_bytes)[read.table] += bytes * scale_;
      const bool cacheable = facts.policy != CachePolicy::kNone &&
                             !(scan && sample_.setup.scans == ScanPolicy::kNever);
      steps_.push_back(
          {{key->second, static_cast<uint32_t>(bytes), row ? EntryKind::kRow : EntryKind::kBlock,
            scan, facts.policy == CachePolicy::kKeep},
           read.table,
           read.repeats,
           cacheable,
           static_cast<float>(cost)});
    }
  }
  stretch_starts_.push_back(steps_.size());
  key_count_ = keys.size();
  unplaced_share_ = 1 - ShareOf(placed_reads, reads + placed_reads);

  for (size_t i = 0; i < tables_.size(); ++i) {
    const auto as_blocks = static_cast<double>(facts_[i].bytes);
    const double as_rows =
        static_cast<double>(facts_[i].rows) * StoredRowBytes(i, tables_[i].row_bytes);
    tables_[i].coverage =
        std::max(ShareOf(row_bytes[i], as_rows), ShareOf(block_bytes[i], as_blocks));
    if (facts_[i].policy == CachePolicy::kNone) continue;
    whole_bytes_ += std::max(row_bytes[i] > 0 ? as_rows : 0, block_bytes[i] > 0 ? as_blocks : 0);
  }
}

double Forecaster::DiskReads(const ReadTotals& totals) const {
  return unplaced_share_ * (static_cast<double>(totals.block_reads) +
                            static_cast<double>(totals.flash_rows) * row_cost_);
}

size_t Forecaster::StretchAt(double share_of_steps) const {
  const auto step = static_cast<size_t>(share_of_steps * static_cast<double>(steps_.size()));
  const auto after = std::upper_bound(stretch_starts_.begin(), stretch_starts_.end() - 1, step);
  return static_cast<size_t>(after - stretch_starts_.begin()) - 1;
}

Forecaster::Tally Forecaster::Replay(CacheModel& model, uint32_t max_entry_bytes, size_t stretch,
                                     Tally tally, std::span<TableOutcome> tables) const {
  tally.totals += sample_.stretches[stretch].totals;
  for (size_t i = stretch_starts_[stretch]; i < stretch_starts_[stretch + 1]; ++i) {
    const Step& step = steps_[i];
    const double bytes = step.request.bytes;
    const bool cacheable = step.cacheable && step.request.bytes <= max_entry_bytes;
    const int count = 1 + step.repeats;
    int misses = cacheable ? 0 : count;
    // Further repeats could add no heat.
    for (int repeat = 0; cacheable && repeat < std::min(count, kMaxHeat + 1); ++repeat) {
      const CacheModel::Outcome outcome = model.Read(step.request);
      if (outcome != CacheModel::Outcome::kHit) ++misses;
      if (outcome == CacheModel::Outcome::kAdmitted) tables[step.table].admitted_bytes += bytes;
    }
    const double work = step.request.scan ? bytes / kScanBytesPerDiskRead : step.disk_reads;
    tables[step.table].work += work * count;
    tables[step.table].missed_work += work * misses;
    if (step.request.scan) {
      tally.scanned_bytes += bytes * count;
      tally.missed_scan_bytes += bytes * misses;
    } else {
      (cacheable ? tally.missed_reads : tally.uncacheable_reads) += work * misses;
    }
  }
  tally.used_bytes = static_cast<double>(model.contents().live_bytes);
  return tally;
}

// The sampled misses are set against the exact count of reads, not the sampled one. Whether a very
// hot key fell into the sample then hardly matters, for it adds only hits.
double Forecaster::ShareOfReads(double Tally::*reads, const Tally& from, const Tally& to) const {
  return std::min(ShareOf((to.*reads - from.*reads) * scale_, DiskReads(to.totals - from.totals)),
                  1.0);
}

// A cache that is not full misses only what is new, and will settle near the rate at which new
// entries come when it fills. That rate is taken to fall as a power of the bytes seen, and with the
// share of the data that is left.
double Forecaster::Extrapolate(std::span<const Tally> tallies, double capacity_bytes) const {
  const auto before = [&](double share) { return tallies[StretchAt(share)]; };
  const double early_bytes = tallies[StretchAt(0.375) + 1].used_bytes * scale_;
  const double late_bytes = tallies[StretchAt(0.875) + 1].used_bytes * scale_;
  const double early = ShareOfReads(&Tally::missed_reads, before(0.25), before(0.5));
  const double late = ShareOfReads(&Tally::missed_reads, before(0.75), tallies.back());
  if (early <= 0 || late <= 0 || early_bytes <= 0 || late_bytes <= early_bytes ||
      capacity_bytes <= late_bytes) {
    return late;
  }
  // If more was seen than there is, data comes and goes, and there will always be new.
  const auto left = [&](double bytes) {
    return late_bytes < whole_bytes_ ? std::max(1 - bytes / whole_bytes_, 0.0) : 1;
  };
  const double power = std::log(early / left(early_bytes) / (late / left(late_bytes))) /
                       std::log(late_bytes / early_bytes);
  return late * std::pow(late_bytes / capacity_bytes, std::max(power, 0.0)) * left(capacity_bytes) /
         left(late_bytes);
}

Simulation Forecaster::Simulate(uint64_t flash_bytes, uint64_t index_memory_bytes) const {
  const Geometry geometry = GeometryOf(flash_bytes);
  const MemoryShare memory =
      ShareOfMemory({.devices = {{"", flash_bytes}}, .index_memory_bytes = index_memory_bytes},
                    flash_bytes, std::max<uint64_t>(flash_bytes, 1));
  const double index_bytes = static_cast<double>(memory.index_bytes) * 7 / 8;  // It evicts early.
  const double bytes_per_entry = caches_rows_ ? Index::kBytesPerRow : Index::kBytesPerBlock;
  const double capacity_bytes =
      std::max(geometry.capacity_bytes - dram_copy_bytes_, geometry.capacity_bytes / 8);
  const double max_entries = index_bytes / bytes_per_entry;
  const Appraiser::Limits limits{
      .capacity_bytes = static_cast<uint64_t>(capacity_bytes / scale_),
      .max_entries = static_cast<uint64_t>(std::max(max_entries / scale_, 1.0)),
      .sketch_bytes = key_count_ * kSketchBytesPerKey};
  CacheModel model(limits, sample_.setup.admission, sample_.setup.scans, key_count_);

  // It counts as warm once it is full, or else for the last quarter.
  const size_t last_quarter = StretchAt(0.75);
  std::optional<size_t> warm;
  Simulation result{.tables = std::vector<TableOutcome>(tables_.size())};
  std::vector<Tally> tallies(1);  // Before each stretch, and after the last.
  for (size_t i = 0; i < sample_.stretches.size(); ++i) {
    if (!warm && (model.has_evicted() || flash_bytes == 0 || i == last_quarter)) {
      warm = i;
      result.filled = model.has_evicted() || flash_bytes == 0;
      result.tables.assign(tables_.size(), {});
    }
    tallies.push_back(Replay(model, geometry.max_entry_bytes, i, tallies.back(), result.tables));
  }
  const Tally& from = tallies[warm.value_or(0)];
  const Tally& to = tallies.back();

  const double mean_entry_bytes = ShareOf(to.used_bytes, model.contents().entries);
  const double reachable_bytes = std::min(capacity_bytes, max_entries * mean_entry_bytes);
  const double replayed = ShareOfReads(&Tally::missed_reads, from, to);
  const double missed = result.filled ? replayed : Extrapolate(tallies, reachable_bytes);
  const double uncacheable = ShareOfReads(&Tally::uncacheable_reads, from, to);
  const double scanned_bytes = to.scanned_bytes - from.scanned_bytes;
  const ReadTotals warm_totals = to.totals - from.totals;

  Forecast& forecast = result.forecast;
  const double reads = DiskReads(totals_);
  const double scan_work =
      scanned_bytes > 0 ? static_cast<double>(totals_.scan_bytes) / kScanBytesPerDiskRead : 0;
  forecast.flash_bytes = flash_bytes;
  forecast.miss_ratio = flash_bytes == 0 && reads > 0 ? 1 : std::min(missed + uncacheable, 1.0);
  forecast.scan_miss_ratio = ShareOf(to.missed_scan_bytes - from.missed_scan_bytes, scanned_bytes);
  // DRAM was warming too at first, so the later reads for each Get may be fewer.
  forecast.disk_reads_per_get =
      forecast.miss_ratio *
      std::min(ShareOf(reads, totals_.gets), ShareOf(DiskReads(warm_totals), warm_totals.gets));
  const double held_bytes =
      std::min(geometry.capacity_bytes, std::max(whole_bytes_, to.used_bytes * scale_));
  forecast.index_bytes =
      static_cast<uint64_t>(
          std::min(ShareOf(held_bytes, mean_entry_bytes) * bytes_per_entry, index_bytes)) +
      memory.sketch_bytes;
  // A cache that has only just filled has yet to learn what is hot. But once the misses have all
  // but stopped, there is little left to guess.
  const bool guessed = (!result.filled || warm > StretchAt(0.5)) && replayed > 0.05;
  forecast.uncertain =
      flash_bytes > 0 &&
      (guessed || (result.filled && model.contents().entries < kLeastModelEntries));
  result.work_ratio = ShareOf(forecast.miss_ratio * reads + forecast.scan_miss_ratio * scan_work,
                              reads + scan_work);
  return result;
}

}  // namespace warmstone
