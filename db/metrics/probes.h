// Objects that last as long as one call of a Store, and count and time it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "db/metrics/meter.h"
#include "db/metrics/read_context.h"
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

// A locked addition would make the quickest Get a twentieth slower, so the first threads each hold
// one seat in every TableMeter until they end, and add without a lock. The others share slots.
inline constexpr size_t kNoSeat = kMostThreadSlots;

[[gnu::noinline]] inline void SeekSeat(size_t& seat) {
  static constinit std::array<std::atomic<bool>, kMostThreadSlots> taken{};
  // The destructor of another thread-local object may still make Gets afterwards.
  const auto give_back = [](size_t* held) { taken[std::exchange(*held, kNoSeat)] = false; };
  thread_local std::unique_ptr<size_t, decltype(give_back)> holder;
  seat = 0;
  while (seat < ThreadSlotCount() && taken[seat].exchange(true)) ++seat;
  if (seat == ThreadSlotCount()) seat = kNoSeat;
  if (seat != kNoSeat) holder.reset(&seat);
}

inline size_t SeatOf(ReadContext& reads) {
  if (reads.seat == ReadContext::kSeatNotSought) [[unlikely]] {
    SeekSeat(reads.seat);
  }
  return reads.seat;
}

// Around a Get or a MultiGet. It tells what served them from what the thread has read meanwhile,
// and has the rows that are offered to flash count for the table.
class GetProbe {
 public:
  GetProbe(TableMeter& table, bool may_time) : table_(table) {
    if (may_time && TakeTurnToTime(reads_.gets_until_timing)) [[unlikely]] {
      start_ = SystemClock().Now();
    }
  }

  [[gnu::always_inline]] void Finish(std::span<const Result<std::string>> values) {
    const uint64_t disk_reads = reads_.disk_reads - disk_reads_;
    const uint64_t block_hits = reads_.flash_block_hits - block_hits_;
    const uint64_t row_hits = reads_.flash_row_hits - row_hits_;
    if (values.size() == 1 && values[0].ok() && (disk_reads | block_hits | row_hits) == 0 &&
        seat_ != kNoSeat) [[likely]] {
      TableMeter::Count& count = table_.seats[seat_].served_by_dram;
      count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    } else {
      Classify(table_.slot(), values, disk_reads, block_hits, row_hits);
    }
    if (start_ != TimePoint()) [[unlikely]] {
      table_.get_latencies.Note(SystemClock().Now() - start_);
    }
  }

 private:
  [[gnu::noinline]] static void Classify(TableMeter::Slot& slot,
                                         std::span<const Result<std::string>> values,
                                         uint64_t disk_reads, uint64_t block_hits,
                                         uint64_t row_hits) {
    uint64_t keys = values.size();
    uint64_t failed_keys = 0;
    for (const Result<std::string>& value : values) {
      if (!value.ok() && !value.status().not_found()) ++failed_keys;
    }
    const auto take = [&keys](TableMeter::Count& count, uint64_t most) {
      const uint64_t taken = std::min(keys, most);
      if (taken > 0) TableMeter::Add(count, taken);
      keys -= taken;
    };
    if (row_hits > 0) TableMeter::Add(slot.flash_hits, row_hits);
    take(slot.failed_gets, failed_keys);
    take(slot.served_by_disk, disk_reads);
    take(slot.served_by_flash, row_hits + block_hits);
    take(slot.served_by_dram, keys);
  }

  TableMeter& table_;
  ReadContext& reads_ = ThisThreadReads();
  const size_t seat_ = SeatOf(reads_);
  const ScopedValue<OfferAccount*> account_{reads_.caller.row_account, table_.offers.get()};
  const uint64_t disk_reads_ = reads_.disk_reads;
  const uint64_t block_hits_ = reads_.flash_block_hits;
  const uint64_t row_hits_ = reads_.flash_row_hits;
  TimePoint start_;
};

class WriteProbe {
 public:
  WriteProbe(Meter& meter, bool durable) : meter_(meter) {
    if (!meter.records_workload()) return;
    sampled_ = TakeTurnToTime(ThisThreadReads().writes_until_timing);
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
