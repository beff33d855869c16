#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "bench/dss/operators/spill_space.h"
#include "bench/dss/warehouse.h"

namespace warmstone::tpch {

// One run of one query: its tables, threads and spill file. Its reads are safe from many threads,
// and fail once the user has interrupted.
class Execution {
 public:
  using ScanSink = FunctionRef<Status(size_t worker, const Record& record)>;

  Execution(Warehouse warehouse, size_t dop, SpillOptions spills)
      : warehouse_(std::move(warehouse)), dop_(dop), space_(std::move(spills)) {}

  const Warehouse& warehouse() const { return warehouse_; }
  size_t dop() const { return dop_; }
  SpillSpace& space() { return space_; }
  // Of the keys and values that were read.
  uint64_t row_bytes() const { return row_bytes_; }
  // The part of the disk's time that the scans spent working, and so was no wait.
  Duration overlapped_disk_time() const { return Duration(overlapped_disk_ticks_); }
  Duration overlapped_flash_time() const { return Duration(overlapped_flash_ticks_); }

  // Each worker reads a range of its own, and reads ahead. A small table gets fewer of them.
  size_t ScanWorkers(const TableSummary& summary) const;
  Status Scan(const Table& table, const TableSummary& summary, ScanSink sink);
  // Deals a short range out to all the workers, row by row.
  Status Deal(const Table& table, const KeyRange& range, ScanSink sink);
  // A short range, on this thread.
  Status Walk(const Table& table, const KeyRange& range, RecordSink sink);
  // A row that an index has named, so its absence is kCorruption.
  Status Fetch(const Table& table, const std::string& key, RecordSink sink);

  static Status Malformed(std::string_view table, std::string_view key);

  // The first failure of any of the plan's stages. For the plan's own thread.
  const Status& status() const { return status_; }
  void Note(Status outcome) {
    if (status_.ok()) status_ = std::move(outcome);
  }

 private:
  Status Read(Cursor cursor, RecordSink sink);
  Status StopAllIfFailed(Status outcome) {
    if (!outcome.ok()) worker_failed_ = true;
    return outcome;
  }

  const Warehouse warehouse_;
  const size_t dop_;
  SpillSpace space_;
  std::atomic<uint64_t> row_bytes_ = 0;
  std::atomic<Duration::rep> overlapped_disk_ticks_ = 0;
  std::atomic<Duration::rep> overlapped_flash_ticks_ = 0;
  std::atomic<bool> worker_failed_ = false;  // The others then stop early.
  Status status_;
};

}  // namespace warmstone::tpch
