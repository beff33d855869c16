#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/metrics/read_context.h"
#include "db/metrics/table_meter.h"
#include "db/sst/table_format.h"
#include "util/counter.h"
#include "util/hash.h"
#include "util/mutex.h"
#include "warmstone/statistics.h"

namespace warmstone {

class FlashCache;

// Whose a table file is. That is learnt only from reading its end, after it has been opened.
class MeteredFile {
 public:
  // Null until the file has been identified, and then fixed.
  TableMeter* table() const { return table_.load(std::memory_order_acquire); }
  // Valid once table() is not null.
  const TableLayout& layout() const { return layout_; }

 private:
  friend class Meter;
  std::atomic<TableMeter*> table_ = nullptr;
  std::shared_ptr<TableMeter> owner_;
  TableLayout layout_;
};

// Decides which disk reads are timed. All are, until the page cache has served a long run of them:
// the clock would add a tenth to such a read. Then some are picked at random, each standing for
// several, which keeps the sums unbiased. Safe from many threads.
class ReadTiming {
 public:
  static constexpr Duration kFastRead = std::chrono::microseconds(20);
  static constexpr uint32_t kLongRun = 1024;
  static constexpr uint64_t kReadsPerTiming = 16;

  // How many reads the next one stands for; 0 if it is not to be timed.
  uint64_t NextWeight() const {
    if (fast_run_.load(std::memory_order_relaxed) < kLongRun) return 1;
    return Mix64(++ThisThreadReads().disk_timing_draws) % kReadsPerTiming == 0 ? kReadsPerTiming
                                                                               : 0;
  }

  // It writes only when something changes, so that a steady workload shares no cache line.
  void Note(Duration time) {
    const uint32_t run = fast_run_.load(std::memory_order_relaxed);
    const uint32_t next = time > kFastRead ? 0 : run + (run < kLongRun ? 1 : 0);
    if (next != run) fast_run_.store(next, std::memory_order_relaxed);
  }

 private:
  std::atomic<uint32_t> fast_run_ = 0;
};

// All the counters of a store, or of the databases attached to one handle, but for those that the
// flash cache keeps. Safe from many threads.
class Meter {
 public:
  explicit Meter(bool records_workload = true);

  // See Options::record_workload.
  bool records_workload() const { return records_workload_; }

  // These two make it on first use.
  std::shared_ptr<TableMeter> Table(const std::string& name);
  std::shared_ptr<MeteredFile> File(const std::string& path);
  // From now on, reads of the file count for its table, which is returned.
  std::shared_ptr<TableMeter> Identify(const std::string& path, const TableLayout& layout);
  // A blob file has only its table's id. Identify() learns the name from the table file that leads
  // there.
  std::optional<std::string> NameOfTable(const std::string& directory, uint32_t table_id) const;
  // Its counts stay in the totals.
  void ForgetTable(const std::string& name);
  void ForgetFile(const std::string& path);

  // For flash that was asked for and could not be opened, so that monitoring sees it.
  void NoteMissingFlash(uint64_t devices, std::string cause);

  // Fills in all that is counted, as for attached databases. `flash` may be null.
  Statistics Read(const FlashCache* flash) const;
  // Parts of that. Each reads some 40 cache lines of every table.
  DiskStatistics ReadDisk() const { return ReadTotals().disk; }
  uint64_t CountGets() const { return ReadTotals().gets; }

  // What `encode` returns is saved with the statistics. It is called from any thread.
  void SaveAlong(std::function<std::string()> encode);
  std::string EncodeAdvisorState() const;

  TableMeter no_table;  // For reads of files that have not been identified.
  Counter disk_writes;
  Counter disk_bytes_written;
  Counter disk_write_errors;
  Counter durable_write_nanoseconds;
  ReadTiming read_timing;
  LatencyCounter<> disk_read_latencies;
  LatencyCounter<Noted::kSeldom> log_sync_latencies;
  LatencyCounter<Noted::kSeldom> write_latencies;

 private:
  std::shared_ptr<TableMeter> FindOrAddTable(const std::string& name) REQUIRES(mutex_);
  std::shared_ptr<MeteredFile> FindOrAddFile(const std::string& path) REQUIRES(mutex_);
  bool Retire(const std::shared_ptr<TableMeter>& table) REQUIRES(mutex_);
  Statistics ReadTotals() const;
  std::vector<TableStatistics> ReadTables() const;

  const bool records_workload_;
  const TimePoint start_ = SystemClock().Now();
  const uint64_t cpu_nanoseconds_at_start_;

  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<TableMeter>> tables_ GUARDED_BY(mutex_);
  // Forgotten tables: those that are still being raised, and the totals of the others.
  std::vector<std::shared_ptr<TableMeter>> unnamed_ GUARDED_BY(mutex_);
  Statistics retired_ GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<MeteredFile>> files_ GUARDED_BY(mutex_);
  std::map<std::pair<std::string, uint32_t>, std::string> table_names_ GUARDED_BY(mutex_);
  size_t prune_files_at_ GUARDED_BY(mutex_);
  std::function<std::string()> encode_advisor_state_ GUARDED_BY(mutex_);
  FlashStatistics missing_flash_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
