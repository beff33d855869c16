#include "db/advisor/forecaster.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "cache/common/limits.h"
#include "cache/format/layout.h"
#include "cache/format/sealed_value.h"
#include "cache/index/index.h"
#include "cache/memory_shares.h"
#include "cache/scan_filter.h"

namespace warmstone {
namespace {

constexpr double kSecondsPerDay = 24 * 60 * 60;
// Beside what the engine counts: a part of the index log, and a row's byte that names its encoding.
constexpr double kFlashBytesBesideRow = StoredBytes(EntryKind::kRow, kSealedValueOverheadBytes) + 5;
constexpr double kFlashBytesBesideBlock =
    StoredBytes(EntryKind::kBlock, kSealedValueOverheadBytes) + 40;
// They are free, or being filled or emptied.
constexpr uint64_t kSlotsInTransit = 4;
constexpr double kDramBytesBesideRow = 80;
constexpr double kShareOfDramThatStays = 0.7;
constexpr uint64_t kLeastModelEntries = 50;
// However large the flash, a model needs no more to tell its keys apart.
constexpr uint64_t kSketchBytesPerKey = 16;
// Below this share of misses there is little left to guess.
constexpr double kLeastMissesToGuess = 0.05;

struct Geometry {
  double capacity_bytes = 0;
  uint32_t max_entry_bytes = 0;
};

Geometry GeometryOf(uint64_t flash_bytes) {
  if (flash_bytes == 0) return {};
  const uint64_t count = (flash_bytes - 1) / kMaxFlashDeviceBytes + 1;
  const Layout layout(flash_bytes / count, ChooseRegionBytes(flash_bytes / count));
  const uint64_t bytes = (layout.slot_count() - kSlotsInTransit) * layout.region_bytes();
  return {static_cast<double>(count * bytes), MaxEntryBytes(layout.region_bytes())};
}

}  // namespace

// What a model has made of the stretches so far.
struct Forecaster::Tally {
  struct OfReader {
    double work = 0;
    double missed_work = 0;
    double uncacheable_work = 0;  // Not among that.
    double written_bytes = 0;
  };

  ReadTotals totals;
  std::array<OfReader, kReaderCount> readers{};
  double used_bytes = 0;
  bool filled = false;
};

struct Forecaster::Run {
  std::vector<Tally> tallies{1};  // Before each stretch, and after the last.
  std::vector<TableOutcome> tables;
  double reachable_bytes = 0;  // What flash and its index can hold.
  double whole_bytes = 0;
};

// All for one read that would go to the disk without flash.
struct Forecaster::Outlook {
  double missed = 0;
  double uncacheable = 0;
  double written_bytes = 0;
  double work_per_get = 0;
  bool guessed = false;

  double miss_ratio() const { return std::min(missed + uncacheable, 1.0); }
};

Forecaster::Forecaster(const Sample& sample, std::span<const TableFacts> facts)
    : sample_(sample), facts_(facts), scale_(std::ldexp(1.0, sample.level)), tables_(facts.size()) {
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
  EstimateDramCopies(ShareOf(all.bytes, all.rows), ShareOf(stored_bytes, all.rows),
                     all.rows * scale_);
}

// DRAM's hits never reach the sample, yet flash keeps a copy of each row that stays there. But
// where a process ends before its DRAM has filled, the sample has seen all that DRAM holds.
void Forecaster::EstimateDramCopies(double row_bytes, double stored_row_bytes, double row_reads) {
  const double dram_rows =
      static_cast<double>(sample_.setup.dram_bytes) / (row_bytes + kDramBytesBesideRow);
  const double seen_share =
      ShareOf(dram_rows * static_cast<double>(totals_.cold_starts), row_reads);
  dram_copy_bytes_ =
      dram_rows * stored_row_bytes * kShareOfDramThatStays * std::max(1 - seen_share, 0.0);
}

// Its key is left to the caller.
std::optional<Forecaster::Step> Forecaster::StepOf(const SampledRead& read) const {
  const CachePolicy policy = facts_[read.table].policy;
  const bool has_rows = sample_.setup.caches_rows && policy != CachePolicy::kKeep;
  const bool row = read.kind == ReadKind::kRow;
  const bool scan = read.kind == ReadKind::kScanExtent;
  if (row && !has_rows) return std::nullopt;
  const double bytes = row ? StoredRowBytes(read.table, SizeOfCode(read.size))
                           : SizeOfCode(read.size) + kFlashBytesBesideBlock;
  Step step{.request = {.bytes = static_cast<uint32_t>(bytes),
                        .kind = row ? EntryKind::kRow : EntryKind::kBlock,
                        .scan = scan,
                        .keep = policy == CachePolicy::kKeep,
                        .for_row = has_rows && read.kind == ReadKind::kBlockOfRow},
            .only_in_form = std::nullopt,
            .reader = read.kind == ReadKind::kBlockOfCursor ? kCursors : kGets,
            .table = read.table,
            .repeats = read.repeats,
            .cacheable = policy != CachePolicy::kNone &&
                         !(scan && sample_.setup.scans == ScanPolicy::kNever),
            .work = static_cast<float>(read.cost) / SampledRead::kCostOfOneRead};
  if (scan) {
    step.reader = kScans;
    step.work = static_cast<float>(bytes / kScanBytesPerDiskRead);
  } else if (read.cost == SampledRead::kUnknownCost) {
    // Flash served the row and so hid its block. It stays a row in either form.
    step.work = static_cast<float>(tables_[read.table].row_cost);
  } else if (has_rows && (row || step.request.for_row)) {
    step.only_in_form = step.request.kind;
  }
  return step;
}

void Forecaster::MakeSteps() {
  std::unordered_map<uint64_t, uint32_t> keys;
  std::vector<double> row_bytes(tables_.size());  // Of all that were read, once each.
  std::vector<double> block_bytes(tables_.size());
  std::array<size_t, kReaderCount> step_counts{};
  std::array<double, kReaderCount> work{};
  std::array<double, kReaderCount> placed_work{};
  const SampledRead* next = sample_.reads.data();
  for (const Stretch& stretch : sample_.stretches) {
    for (const SampledRead* end = next + stretch.read_count; next != end; ++next) {
      std::optional<Step> step = StepOf(*next);
      if (!step) continue;
      const bool placed = facts_[step->table].placed;
      if (step->only_in_form != EntryKind::kBlock) {
        (placed ? placed_work : work)[step->reader] += double{step->work} * (1 + step->repeats);
      }
      if (placed) continue;
      const bool row = step->request.kind == EntryKind::kRow;
      const auto [key, is_new] = keys.try_emplace(uint64_t{next->name} * 2 + uint64_t{row},
                                                  static_cast<uint32_t>(keys.size()));
      if (is_new) (row ? row_bytes : block_bytes)[step->table] += step->request.bytes * scale_;
      step->request.key = key->second;
      steps_.push_back(*step);
      ++step_counts[step->reader];
    }
    stretch_ends_.push_back(steps_.size());
    for (size_t i = 0; i < kReaderCount; ++i) steps_so_far_[i].push_back(step_counts[i]);
  }
  key_count_ = keys.size();
  for (size_t i = 0; i < kReaderCount; ++i) {
    unplaced_shares_[i] = 1 - ShareOf(placed_work[i], work[i] + placed_work[i]);
  }

  for (size_t i = 0; i < tables_.size(); ++i) {
    TableModel& table = tables_[i];
    const auto as_blocks = static_cast<double>(facts_[i].bytes);
    const double as_rows = static_cast<double>(facts_[i].rows) * StoredRowBytes(i, table.row_bytes);
    table.coverage = std::max(ShareOf(row_bytes[i], as_rows), ShareOf(block_bytes[i], as_blocks));
    if (facts_[i].policy == CachePolicy::kNone) continue;
    table.bytes_as_rows = row_bytes[i] > 0 ? as_rows : 0;
    table.bytes_as_blocks = block_bytes[i] > 0 ? as_blocks : 0;
  }
}

double Forecaster::WholeBytes(const TableForms& forms) const {
  double bytes = 0;
  for (size_t i = 0; i < tables_.size(); ++i) {
    const TableModel& table = tables_[i];
    const bool as_rows =
        table.bytes_as_rows > 0 && (forms[i] == EntryKind::kRow || table.bytes_as_blocks == 0);
    bytes += as_rows ? table.bytes_as_rows : table.bytes_as_blocks;
  }
  return bytes;
}

double Forecaster::Work(Reader reader, const ReadTotals& totals) const {
  const std::array<double, kReaderCount> work = {
      static_cast<double>(totals.block_reads) + static_cast<double>(totals.flash_rows) * row_cost_,
      static_cast<double>(totals.cursor_block_reads),
      static_cast<double>(totals.scan_bytes) / kScanBytesPerDiskRead};
  return unplaced_shares_[reader] * work[reader];
}

size_t Forecaster::StretchAt(Reader reader, double share_of_steps) const {
  const std::vector<size_t>& counts = steps_so_far_[reader];
  const auto step = static_cast<size_t>(share_of_steps * static_cast<double>(counts.back()));
  return static_cast<size_t>(std::upper_bound(counts.begin(), counts.end() - 1, step) -
                             counts.begin());
}

Forecaster::Run Forecaster::Replay(CacheModel& model, const TableForms& forms,
                                   uint32_t max_entry_bytes) const {
  const std::array warm = {StretchAt(kGets, 0.5), StretchAt(kCursors, 0.5), StretchAt(kScans, 0.5)};
  Run run{.tables = std::vector<TableOutcome>(tables_.size())};
  size_t next = 0;
  for (size_t stretch = 0; stretch < stretch_ends_.size(); ++stretch) {
    Tally tally = run.tallies.back();
    for (; next < stretch_ends_[stretch]; ++next) {
      const Step& step = steps_[next];
      if (step.only_in_form && step.only_in_form != forms[step.table]) continue;
      const bool cacheable = step.cacheable && step.request.bytes <= max_entry_bytes;
      const uint64_t written_before = model.written_bytes();
      const int count = 1 + step.repeats;
      int misses = cacheable ? 0 : count;
      double admitted_bytes = 0;
      // Further repeats could add no heat.
      for (int repeat = 0; cacheable && repeat < std::min(count, kMaxHeat + 1); ++repeat) {
        const CacheModel::Outcome outcome = model.Read(step.request);
        if (outcome != CacheModel::Outcome::kHit) ++misses;
        if (outcome == CacheModel::Outcome::kAdmitted) admitted_bytes += step.request.bytes;
      }
      const double work = step.work;
      Tally::OfReader& reader = tally.readers[step.reader];
      reader.work += work * count;
      (cacheable ? reader.missed_work : reader.uncacheable_work) += work * misses;
      reader.written_bytes += static_cast<double>(model.written_bytes() - written_before);
      if (stretch < warm[step.reader]) continue;
      run.tables[step.table].work += work * count;
      run.tables[step.table].missed_work += work * misses;
      run.tables[step.table].admitted_bytes += admitted_bytes;
    }
    tally.totals += sample_.stretches[stretch].totals;
    tally.used_bytes = static_cast<double>(model.contents().live_bytes) * scale_;
    tally.filled = model.has_evicted();
    run.tallies.push_back(tally);
  }
  return run;
}

// The sampled misses are set against the exact count of reads, not the sampled one. Whether a very
// hot key fell into the sample then hardly matters, for it adds only hits. Scans have no such keys.
Forecaster::Outlook Forecaster::OutlookBetween(Reader reader, const Tally& from,
                                               const Tally& to) const {
  const auto sampled = [&](double Tally::OfReader::*figure) {
    return to.readers[reader].*figure - from.readers[reader].*figure;
  };
  const ReadTotals totals = to.totals - from.totals;
  const double work =
      reader == kScans ? sampled(&Tally::OfReader::work) : Work(reader, totals) / scale_;
  // A stretch ends within a Get, which is counted in the next although its reads are not.
  const uint64_t gets = totals.gets - (from.totals.gets > 0 && totals.gets > 1 ? 1 : 0);
  return {.missed = std::min(ShareOf(sampled(&Tally::OfReader::missed_work), work), 1.0),
          .uncacheable = ShareOf(sampled(&Tally::OfReader::uncacheable_work), work),
          .written_bytes = ShareOf(sampled(&Tally::OfReader::written_bytes), work),
          .work_per_get = ShareOf(Work(reader, totals), gets)};
}

// The first half of the reads warms the model, or three quarters if that has not filled it. One
// that has only just filled has yet to learn what is hot.
Forecaster::Outlook Forecaster::Foresee(Reader reader, const Run& run) const {
  if (steps_so_far_[reader].back() == 0) return {};
  const Tally& half = run.tallies[StretchAt(reader, 0.5)];
  // Without flash there is still DRAM to warm.
  if (half.filled || run.reachable_bytes == 0)
    return OutlookBetween(reader, half, run.tallies.back());
  const Tally& late = run.tallies[StretchAt(reader, 0.75)];
  Outlook outlook = OutlookBetween(reader, late, run.tallies.back());
  if (reader == kScans) return outlook;
  outlook.guessed = outlook.missed > kLeastMissesToGuess;
  if (late.filled) return outlook;
  const double share = Extrapolate(reader, run);
  outlook.missed *= share;
  outlook.written_bytes *= share;
  return outlook;
}

// The share of the last quarter's misses that would last.
//
// A cache that is not full misses only what is new, and will settle near the rate at which new
// entries come when it fills. That rate is taken to fall as a power of the bytes seen, and with the
// share of the data that is left.
double Forecaster::Extrapolate(Reader reader, const Run& run) const {
  const auto before = [&](double share) { return run.tallies[StretchAt(reader, share)]; };
  const double early_bytes = run.tallies[StretchAt(reader, 0.375) + 1].used_bytes;
  const double late_bytes = run.tallies[StretchAt(reader, 0.875) + 1].used_bytes;
  const double early = OutlookBetween(reader, before(0.25), before(0.5)).missed;
  const double late = OutlookBetween(reader, before(0.75), run.tallies.back()).missed;
  if (early <= 0 || late <= 0 || early_bytes <= 0 || late_bytes <= early_bytes ||
      run.reachable_bytes <= late_bytes) {
    return 1;
  }
  // If more was seen than there is, data comes and goes, and there will always be new.
  const auto left = [&](double bytes) {
    return late_bytes < run.whole_bytes ? std::max(1 - bytes / run.whole_bytes, 0.0) : 1;
  };
  const double power = std::log(early / left(early_bytes) / (late / left(late_bytes))) /
                       std::log(late_bytes / early_bytes);
  return std::pow(late_bytes / run.reachable_bytes, std::max(power, 0.0)) *
         left(run.reachable_bytes) / left(late_bytes);
}

Simulation Forecaster::SimulateAs(const TableForms& forms, uint64_t flash_bytes,
                                  uint64_t index_memory_bytes) const {
  const Geometry geometry = GeometryOf(flash_bytes);
  const MemoryShare memory =
      ShareOfMemory({.devices = {{"", flash_bytes}}, .index_memory_bytes = index_memory_bytes},
                    flash_bytes, std::max<uint64_t>(flash_bytes, 1));
  const auto index_bytes = static_cast<double>(Index::UsableBytes(memory.index_bytes));
  const double capacity_bytes =
      std::max(geometry.capacity_bytes - dram_copy_bytes_, geometry.capacity_bytes / 8);
  const Appraiser::Limits limits{.capacity_bytes = static_cast<uint64_t>(capacity_bytes / scale_),
                                 .max_entries = static_cast<uint64_t>(
                                     std::max(index_bytes / Index::kBytesPerRow / scale_, 1.0)),
                                 .sketch_bytes = key_count_ * kSketchBytesPerKey};
  CacheModel model(limits, sample_.setup.admission, sample_.setup.scans, key_count_);
  Run run = Replay(model, forms, geometry.max_entry_bytes);
  const double index_per_byte =
      ShareOf(model.index_load() * Index::kBytesPerRow, model.contents().live_bytes);
  run.reachable_bytes =
      std::min(capacity_bytes, index_per_byte > 0 ? index_bytes / index_per_byte : HUGE_VAL);
  run.whole_bytes = WholeBytes(forms);

  std::array<Outlook, kReaderCount> outlooks;
  std::array<double, kReaderCount> work{};
  std::array<double, kReaderCount> missed_work{};
  double written_bytes = 0;
  for (const Reader reader : {kGets, kCursors, kScans}) {
    outlooks[reader] = Foresee(reader, run);
    work[reader] = Work(reader, totals_);
    // Too few reads to be sampled must not seem to be saved.
    if (work[reader] > 0 && (flash_bytes == 0 || steps_so_far_[reader].back() == 0))
      outlooks[reader].missed = 1;
    missed_work[reader] = work[reader] * outlooks[reader].miss_ratio();
    written_bytes += work[reader] * outlooks[reader].written_bytes;
  }
  // DRAM was warming too at first, so the later reads for each Get may be fewer.
  const double work_per_get =
      std::min(ShareOf(work[kGets], totals_.gets), outlooks[kGets].work_per_get);
  const double held_bytes =
      std::min(geometry.capacity_bytes, std::max(run.whole_bytes, run.tallies.back().used_bytes));
  const double reads = work[kGets] + work[kCursors];
  const double missed_reads = missed_work[kGets] + missed_work[kCursors];
  const double guessed_reads = (outlooks[kGets].guessed ? work[kGets] : 0) +
                               (outlooks[kCursors].guessed ? work[kCursors] : 0);
  const bool thin = model.has_evicted() && model.contents().entries < kLeastModelEntries;
  const Forecast forecast{
      .flash_bytes = flash_bytes,
      .disk_reads_per_get = work_per_get * outlooks[kGets].miss_ratio(),
      .cursor_disk_reads = missed_work[kCursors],
      .miss_ratio = ShareOf(missed_reads, reads),
      .cursor_miss_ratio = outlooks[kCursors].miss_ratio(),
      .scan_miss_ratio = outlooks[kScans].miss_ratio(),
      .flash_bytes_written_per_get = work_per_get * outlooks[kGets].written_bytes,
      .flash_bytes_written_per_second = ShareOf(written_bytes, seconds()),
      .drive_writes_per_day =
          ShareOf(ShareOf(written_bytes, seconds()) * kSecondsPerDay, flash_bytes),
      .index_bytes = static_cast<uint64_t>(std::min(held_bytes * index_per_byte, index_bytes)) +
                     memory.sketch_bytes,
      .uncertain = thin || guessed_reads > reads * kLeastMissesToGuess};
  return {forecast, ShareOf(missed_reads + missed_work[kScans], reads + work[kScans]),
          std::move(run.tables)};
}

Simulation Forecaster::Simulate(uint64_t flash_bytes, uint64_t index_memory_bytes) const {
  TableForms forms(tables_.size(), EntryKind::kRow);
  Simulation rows = SimulateAs(forms, flash_bytes, index_memory_bytes);
  const auto has_rows = [](const TableModel& table) { return table.row_bytes > 0; };
  const auto choices = std::ranges::count_if(tables_, has_rows);
  if (flash_bytes == 0 || choices == 0) return rows;
  Simulation blocks =
      SimulateAs(TableForms(tables_.size(), EntryKind::kBlock), flash_bytes, index_memory_bytes);

  std::ptrdiff_t better_as_blocks = 0;
  for (size_t i = 0; i < tables_.size(); ++i) {
    if (!has_rows(tables_[i]) || rows.tables[i].missed_work < blocks.tables[i].missed_work)
      continue;
    forms[i] = EntryKind::kBlock;
    ++better_as_blocks;
  }
  Simulation& best = rows.work_ratio < blocks.work_ratio ? rows : blocks;
  if (better_as_blocks == 0 || better_as_blocks == choices) return std::move(best);
  Simulation mixed = SimulateAs(forms, flash_bytes, index_memory_bytes);
  return std::move(mixed.work_ratio < best.work_ratio ? mixed : best);
}

}  // namespace warmstone
