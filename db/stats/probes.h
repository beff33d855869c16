// Objects that last as long as one call of a Store, and count and time it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "db/stats/meter.h"
#include "db/thread_reads.h"
#include "warmstone/status.h"

namespace warmstone {

// Reading the clock twice would add half to a Get that DRAM serves. A prime, so that a program
// that repeats a round of requests has each of them timed.
inline constexpr uint32_t kCallsPerTiming = 251;

inline bool TakeTurnToTime(uint32_t& calls_to_skip) {
  if (calls_to_skip-- > 0) return false;
  calls_to_skip = kCallsPerTiming - 1;
  return true;
}

// Around a Get or a MultiGet. It tells what served them from what the thread has read meanwhile.
class GetProbe {
 public:
  GetProbe(TableMeter& table, bool may_time)
      : table_(table), charge_(table.offers), before_(reads_) {
    if (may_time && TakeTurnToTime(reads_.gets_to_skip)) start_ = SystemClock().Now();
  }

  void Finish(std::span<const Result<std::string>> values) {
    uint64_t keys = values.size();
    uint64_t failed_keys = 0;
    for (const Result<std::string>& value : values) {
      if (!value.ok() && !value.status().not_found()) ++failed_keys;
    }
    TableMeter::Slot& slot = table_.slot();
    const auto take = [&keys](TableMeter::Count& count, uint64_t most) {
      const uint64_t taken = std::min(keys, most);
      if (taken > 0) TableMeter::Add(count, taken);
      keys -= taken;
    };
    const uint64_t row_hits = reads_.flash_row_hits - before_.flash_row_hits;
    if (row_hits > 0) TableMeter::Add(slot.flash_hits, row_hits);
    take(slot.failed_gets, failed_keys);
    take(slot.served_by_disk, reads_.disk_reads - before_.disk_reads);
    take(slot.served_by_flash, row_hits + reads_.flash_block_hits - before_.flash_block_hits);
    take(slot.served_by_dram, keys);
    if (start_ != TimePoint()) table_.get_latencies.Note(SystemClock().Now() - start_);
  }

 private:
  TableMeter& table_;
  ThreadReads& reads_ = ThisThreadReads();
  const ScopedRowAccount charge_;
  const ThreadReads before_;
  TimePoint start_;
};

class WriteProbe {
 public:
  WriteProbe(Meter& meter, bool durable) : meter_(meter) {
    thread_local uint32_t writes_to_skip = 0;
    if (!meter.records_workload()) return;
    sampled_ = TakeTurnToTime(writes_to_skip);
    waits_for_sync_ = durable;
    if (sampled_ || waits_for_sync_) start_ = SystemClock().Now();
  }
  WriteProbe(const WriteProbe&) = delete;
  WriteProbe& operator=(const WriteProbe&) = delete;

  ~WriteProbe() {
    if (!sampled_ && !waits_for_sync_) return;
    const Duration time = SystemClock().Now() - start_;
    if (sampled_) meter_.write_latencies.Note(time);
    if (waits_for_sync_) meter_.durable_write_nanoseconds.Add(NanosecondsOf(time));
  }

 private:
  Meter& meter_;
  bool sampled_ = false;
  bool waits_for_sync_ = false;
  TimePoint start_;
};

}  // namespace warmstone
