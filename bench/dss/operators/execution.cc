#include "bench/dss/operators/execution.h"

#include <algorithm>
#include <vector>

#include "bench/run/runner.h"
#include "bench/run/step.h"
#include "db/metrics/read_context.h"
#include "util/errors.h"
#include "util/mutex.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr uint64_t kSmallTableBytes = 64 * kKiB;
constexpr uint64_t kMostReadaheadBytes = 4 * kMiB;
constexpr uint64_t kAllWorkersReadaheadBytes = 64 * kMiB;
constexpr uint64_t kRowsBetweenChecks = 256;

}  // namespace

size_t Execution::ScanWorkers(const TableSummary& summary) const {
  return std::clamp<size_t>(summary.bytes / kSmallTableBytes, 1, dop_);
}

Status Execution::Scan(const Table& table, const TableSummary& summary, ScanSink sink) {
  const size_t workers = ScanWorkers(summary);
  const std::vector<KeyRange> ranges = summary.Split(workers);
  const auto bytes = static_cast<uint64_t>(summary.bytes);
  // The last read goes past the end of the range, so it should be a small part of it.
  const uint64_t readahead_bytes =
      std::clamp<uint64_t>(std::min(bytes / 8, kAllWorkersReadaheadBytes) / workers,
                           kSmallTableBytes, kMostReadaheadBytes);
  return InParallel(ranges.size(), [&](size_t worker) {
    const ReadContext before = ThisThreadReads();
    Cursor cursor = table.NewCursor({.lower_bound = ranges[worker].begin,
                                     .upper_bound = ranges[worker].end,
                                     .readahead_bytes = readahead_bytes,
                                     .fill_dram_cache = bytes <= kSmallTableBytes});
    Status status = Read(std::move(cursor), std::bind_front(sink, worker));
    overlapped_disk_ticks_ += (ThisThreadReads().overlapped_disk - before.overlapped_disk).count();
    overlapped_flash_ticks_ +=
        (ThisThreadReads().overlapped_flash - before.overlapped_flash).count();
    return status;
  });
}

Status Execution::Deal(const Table& table, const KeyRange& range, ScanSink sink) {
  Mutex mutex;
  Cursor cursor = table.NewCursor({.lower_bound = range.begin, .upper_bound = range.end});
  cursor.SeekToFirst();
  return InParallel(dop_, [&](size_t worker) {
    while (true) {
      MutexLock lock(mutex);
      if (!cursor.valid() || worker_failed_) return cursor.status();
      const std::string key(cursor.key());
      const std::string value(cursor.value());
      cursor.Next();
      lock.unlock();
      row_bytes_ += key.size() + value.size();
      WARMSTONE_RETURN_IF_ERROR(StopAllIfFailed(sink(worker, {key, value})));
    }
  });
}

Status Execution::Walk(const Table& table, const KeyRange& range, RecordSink sink) {
  return Read(table.NewCursor({.lower_bound = range.begin, .upper_bound = range.end}), sink);
}

Status Execution::Fetch(const Table& table, const std::string& key, RecordSink sink) {
  WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
  const Result<std::string> value = table.Get(key);
  if (value.not_found()) {
    return {StatusCode::kCorruption,
            "an index names row " + Quote(key) + ", which " + std::string(table.name()) + " lacks"};
  }
  if (!value.ok()) return value.status();
  row_bytes_ += key.size() + value->size();
  return sink({key, *value});
}

Status Execution::Malformed(std::string_view table, std::string_view key) {
  return {StatusCode::kCorruption,
          "row " + Quote(key) + " of " + std::string(table) + " is malformed"};
}

Status Execution::Read(Cursor cursor, RecordSink sink) {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
    if (rows++ % kRowsBetweenChecks == 0) {
      WARMSTONE_RETURN_IF_ERROR(CheckNotInterrupted());
      if (worker_failed_) return {};  // That worker reports it.
    }
    const Record record = {cursor.key(), cursor.value()};
    bytes += record.bytes();
    WARMSTONE_RETURN_IF_ERROR(StopAllIfFailed(sink(record)));
  }
  row_bytes_ += bytes;
  return StopAllIfFailed(cursor.status());
}

}  // namespace warmstone::tpch
