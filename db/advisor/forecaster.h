#pragma once

#include <cstdint>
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
  Forecast forecast;      // Without its cost.
  double work_ratio = 0;  // The share of all disk work that remains.
  bool filled = false;
  std::vector<TableOutcome> tables;  // As Sample::tables, for the sampled reads alone.
};

// Replays a sample on models of flash caches, each as much smaller than the real one as the sample
// is than the workload.
class Forecaster {
 public:
  // `facts` has an element for each of the sample's tables. Both are borrowed.
  Forecaster(const Sample& sample, std::span<const TableFacts> facts, bool caches_rows);

  // A size of 0 means no flash, and an index memory of 0 the default.
  Simulation Simulate(uint64_t flash_bytes, uint64_t index_memory_bytes) const;

  const ReadTotals& totals() const { return totals_; }
  // The flash that would hold all of every table that is read.
  double whole_bytes() const { return whole_bytes_; }
  // The share of a table that has been read.
  double coverage(size_t table) const { return tables_[table].coverage; }

 private:
  struct Step {
    CacheModel::Request request;
    uint16_t table;
    uint8_t repeats;
    bool cacheable;
    float disk_reads;  // If it misses.
  };
  struct TableModel {
    double compression = 1;
    double row_cost = 1;
    double row_bytes = 0;  // The mean, as read.
    double coverage = 0;
  };
  struct Tally;

  void StudyTables();
  void MakeSteps();
  double StoredRowBytes(size_t table, double bytes) const;
  double DiskReads(const ReadTotals& totals) const;
  Tally Replay(CacheModel& model, uint32_t max_entry_bytes, size_t stretch, Tally tally,
               std::span<TableOutcome> tables) const;
  double ShareOfReads(double Tally::*reads, const Tally& from, const Tally& to) const;
  double Extrapolate(std::span<const Tally> tallies, double capacity_bytes) const;
  size_t StretchAt(double share_of_steps) const;

  const Sample& sample_;
  const std::span<const TableFacts> facts_;
  const bool caches_rows_;
  const double scale_;  // Reads for each that is sampled.
  ReadTotals totals_;
  std::vector<TableModel> tables_;
  std::vector<Step> steps_;
  std::vector<size_t> stretch_starts_;  // In steps_, with one more for the end.
  size_t key_count_ = 0;
  double row_cost_ = 1;
  double unplaced_share_ = 1;
  double whole_bytes_ = 0;
  double dram_copy_bytes_ = 0;
};

}  // namespace warmstone
