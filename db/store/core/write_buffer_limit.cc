#include "db/store/core/write_buffer_limit.h"

#include <rocksdb/statistics.h>
#include <rocksdb/write_buffer_manager.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "db/store/core/writer.h"

namespace warmstone::internal {

void WriteBufferLimit::MakeRoom() {
  const uint64_t used_bytes = UsedBytes();
  const uint64_t tolerated_bytes = tolerated_bytes_.load(std::memory_order_relaxed);
  if (used_bytes <= LimitBytes()) {
    if (tolerated_bytes != 0) tolerated_bytes_ = 0;
    return;
  }
  if (used_bytes <= tolerated_bytes) return;
  const TimePoint start = SystemClock().Now();
  {
    const MutexLock lock(mutex_);
    Wait();
  }
  store_.rocks.options.statistics->recordTick(rocksdb::STALL_MICROS,
                                              NanosecondsOf(SystemClock().Now() - start) / 1000);
}

void WriteBufferLimit::Wait() {
  // A flush that waits longer for its turn may never get one.
  constexpr Duration kLongestWaitForFlush = std::chrono::seconds(1);
  const auto is_over = [this] {
    return UsedBytes() > std::max(LimitBytes(), tolerated_bytes_.load());
  };
  TimePoint last_flush = SystemClock().Now();
  uint64_t pinned_bytes = 0;
  while (is_over() && store_.guard->usable() && !store_.disk_faults.must_resume()) {
    uint64_t running = 0;
    store_.db().GetIntProperty(rocksdb::DB::Properties::kNumRunningFlushes, &running);
    if (running > 0) last_flush = SystemClock().Now();
    const bool will_flush =
        running > 0 || (SumOverTables(rocksdb::DB::Properties::kMemTableFlushPending) > 0 &&
                        SystemClock().Now() < last_flush + kLongestWaitForFlush);
    const uint64_t unflushed_bytes = SumOverTables(rocksdb::DB::Properties::kCurSizeAllMemTables);
    const uint64_t all_bytes =
        std::max(SumOverTables(rocksdb::DB::Properties::kSizeAllMemTables), unflushed_bytes);
    if (all_bytes - unflushed_bytes > std::exchange(pinned_bytes, all_bytes - unflushed_bytes)) {
      store_.leases->ParkAll();
    } else if (will_flush) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } else {
      tolerated_bytes_ = UsedBytes() + LimitBytes() / 8;
    }
  }
}

uint64_t WriteBufferLimit::UsedBytes() const {
  return store_.rocks.options.write_buffer_manager->memory_usage();
}

uint64_t WriteBufferLimit::LimitBytes() const { return store_.rocks.memory.all_write_buffer_bytes; }

uint64_t WriteBufferLimit::SumOverTables(const std::string& property) const {
  uint64_t sum = 0;
  return store_.db().GetAggregatedIntProperty(property, &sum) ? sum : 0;
}

}  // namespace warmstone::internal
