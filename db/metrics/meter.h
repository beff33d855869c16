#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "db/metrics/read_timing.h"
#include "db/metrics/table_meter.h"
#include "db/sst/table_format.h"
#include "util/counter.h"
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
  // For reads of any other file.
  TableMeter& no_table() { return no_table_; }
  // Its counts stay in the totals.
  void ForgetTable(const std::string& name);
  void ForgetFile(const std::string& path);

  // Fills in all that is counted, as for attached databases. `flash` may be null.
  Statistics Read(const FlashCache* flash) const;
  // Parts of that. Each reads some 40 cache lines of every table.
  DiskStatistics ReadDisk() const { return ReadTotals().disk; }
  uint64_t CountGets() const { return ReadTotals().gets; }

  // What `encode` returns is saved with the statistics. It is called from any thread.
  void SaveAlong(std::function<std::string()> encode);
  std::string EncodeAdvisorState() const;

  Counter disk_writes;
  Counter disk_bytes_written;
  Counter disk_write_errors;
  Counter durable_write_nanoseconds;
  ReadTiming read_timing;
  LatencyCounter<> disk_read_latencies;
  LatencyCounter<1> log_sync_latencies;
  LatencyCounter<1> write_latencies;

 private:
  std::shared_ptr<TableMeter> FindOrAddTable(const std::string& name) REQUIRES(mutex_);
  std::shared_ptr<MeteredFile> FindOrAddFile(const std::string& path) REQUIRES(mutex_);
  bool Retire(const std::shared_ptr<TableMeter>& table) REQUIRES(mutex_);
  Statistics ReadTotals() const;
  std::vector<TableStatistics> ReadTables() const;

  const bool records_workload_;
  const TimePoint start_;
  const uint64_t cpu_nanoseconds_at_start_;
  TableMeter no_table_;

  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<TableMeter>> tables_ GUARDED_BY(mutex_);
  // Forgotten tables: those that are still being raised, and the totals of the others.
  std::vector<std::shared_ptr<TableMeter>> unnamed_ GUARDED_BY(mutex_);
  Statistics retired_ GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<MeteredFile>> files_ GUARDED_BY(mutex_);
  size_t prune_files_at_ GUARDED_BY(mutex_);
  std::function<std::string()> encode_advisor_state_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
