#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/advisor/cache_model.h"
#include "db/advisor/sample.h"
#include "warmstone/advice.h"

namespace warmstone {

// 0 if there is no whole.
constexpr double ShareOf(auto part, auto whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// A table as it is now.
struct TableFacts {
  std::string name;
  uint64_t bytes = 0;
  uint64_t rows = 0;
  CachePolicy policy = CachePolicy::kDefault;
  bool placed = false;  // So its reads are not the disk's.
};

// Disk work is counted in reads, a scan making one for each 256 KiB.
struct TableOutcome {
  double work = 0;  // Without flash.
  double missed_work = 0;
  double admitted_bytes = 0;
};

struct Simulation {
  Forecast forecast;                 // Without its cost.
  double work_ratio = 0;             // The share of all disk work that remains.
  std::vector<TableOutcome> tables;  // As Sample::tables, for the sampled reads alone.
};

// Replays a sample on models of flash caches, each as much smaller than the real one as the sample
// is than the workload.
//
// Flash chooses between a row and its block, but the sample seldom has both. So each table is
// replayed as rows and as blocks, and is taken to get the better.
class Forecaster {
 public:
  // `facts` has an element for each of the sample's tables. Both are borrowed.
  Forecaster(const Sample& sample, std::span<const TableFacts> facts);

  // A size of 0 means no flash, and an index memory of 0 the default.
  Simulation Simulate(uint64_t flash_bytes, uint64_t index_memory_bytes) const;

  const ReadTotals& totals() const { return totals_; }
  double seconds() const { return static_cast<double>(totals_.milliseconds) / 1000; }
  // The flash that would hold all of every table that is read.
  double whole_bytes() const { return WholeBytes(TableForms(tables_.size(), EntryKind::kBlock)); }
  // The share of a table that has been read.
  double coverage(size_t table) const { return tables_[table].coverage; }

 private:
  // Each is judged on its own reads, for they may have come at different times.
  enum Reader : uint8_t { kGets, kCursors, kScans, kReaderCount };
  // For each table, what flash holds for its Gets.
  using TableForms = std::vector<EntryKind>;

  struct Step {
    CacheModel::Request request;
    std::optional<EntryKind> only_in_form;
    Reader reader;
    uint16_t table;
    uint8_t repeats;
    bool cacheable;
    float work;  // If it misses.
  };
  struct TableModel {
    double compression = 1;
    double row_cost = 1;
    double row_bytes = 0;  // The mean, as read.
    double coverage = 0;
    // Of the whole table. 0 unless it is read that way, and may be cached.
    double bytes_as_rows = 0;
    double bytes_as_blocks = 0;
  };
  struct Tally;
  struct Run;
  struct Outlook;

  void StudyTables();
  void EstimateDramCopies(double row_bytes, double stored_row_bytes, double row_reads);
  std::optional<Step> StepOf(const SampledRead& read) const;
  void MakeSteps();
  double StoredRowBytes(size_t table, double bytes) const;
  double WholeBytes(const TableForms& forms) const;
  // Without flash.
  double Work(Reader reader, const ReadTotals& totals) const;
  size_t StretchAt(Reader reader, double share_of_steps) const;

  Simulation SimulateAs(const TableForms& forms, uint64_t flash_bytes,
                        uint64_t index_memory_bytes) const;
  Run Replay(CacheModel& model, const TableForms& forms, uint32_t max_entry_bytes) const;
  Outlook OutlookBetween(Reader reader, const Tally& from, const Tally& to) const;
  Outlook Foresee(Reader reader, const Run& run) const;
  double Extrapolate(Reader reader, const Run& run) const;

  const Sample& sample_;
  const std::span<const TableFacts> facts_;
  const double scale_;  // Reads for each that is sampled.
  ReadTotals totals_;
  std::vector<TableModel> tables_;
  std::vector<Step> steps_;
  std::vector<size_t> stretch_ends_;  // In steps_.
  // How many steps each reader has had by the end of each stretch.
  std::array<std::vector<size_t>, kReaderCount> steps_so_far_;
  std::array<double, kReaderCount> unplaced_shares_{};
  size_t key_count_ = 0;
  double row_cost_ = 1;
  double dram_copy_bytes_ = 0;
};

}  // namespace warmstone
