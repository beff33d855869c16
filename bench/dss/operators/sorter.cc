#include <algorithm>
#include <deque>
#include <queue>
#include <set>
#include <utility>
#include <vector>

#include "bench/dss/operators/blocking.h"
#include "bench/run/runner.h"
#include "bench/run/step.h"
#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone::tpch {
namespace {

// Most comparisons are settled by the prefix, without a visit to the record.
struct SortEntry {
  uint64_t prefix = 0;
  const char* stored = nullptr;

  bool operator<(const SortEntry& other) const {
    return prefix != other.prefix ? prefix < other.prefix
                                  : RecordAt(stored) < RecordAt(other.stored);
  }
};

uint64_t PrefixOf(std::string_view key) {
  uint64_t prefix = 0;
  key.copy(reinterpret_cast<char*>(&prefix), sizeof prefix);
  return __builtin_bswap64(prefix);
}

// One worker's share of the memory. Its lock is for adding only.
struct alignas(kCacheLineBytes) SortShare {
  explicit SortShare(size_t memory_bytes) : records(memory_bytes, sizeof(SortEntry)) {}

  void Sort() {
    sorted.reserve(records.count());
    records.ForEach([this](const char* stored) {
      sorted.push_back({PrefixOf(RecordAt(stored).key), stored});
    });
    std::sort(sorted.begin(), sorted.end());
  }

  Mutex mutex;
  RecordBuffer records;
  std::vector<SortEntry> sorted;
};

struct SortedRun {
  SpillRun records;
  int passes = 1;
};

// `next` gives an input's next record, or false at its end.
Status MergeInputs(size_t inputs, FunctionRef<bool(size_t input, Record& record)> next,
                   RecordSink sink) {
  struct Head {
    Record record;
    size_t input = 0;
  };
  const auto later = [](const Head& a, const Head& b) { return b.record < a.record; };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads;
  for (Head head; head.input < inputs; ++head.input) {
    if (next(head.input, head.record)) heads.push(head);
  }
  while (!heads.empty()) {
    Head least = heads.top();
    heads.pop();
    WARMSTONE_RETURN_IF_ERROR(sink(least.record));
    if (next(least.input, least.record)) heads.push(least);
  }
  return {};
}

class Sorter final : public BlockingOperator {
 public:
  Sorter(SpillSpace& space, size_t workers, size_t memory_bytes)
      : space_(space), blocks_(memory_bytes / space.block_bytes()) {
    // A share needs a block to write through, and should have more than that to sort.
    const size_t count = std::max<size_t>(std::min(workers, blocks_ / 4), 1);
    for (size_t i = 0; i < count; ++i) {
      shares_.emplace_back(memory_bytes / count - space.block_bytes());
    }
  }

  Status Take(const Record& record, size_t worker) override {
    SortShare& share = shares_[worker % shares_.size()];
    const MutexLock lock(share.mutex);
    if (!share.records.HasRoomFor(record)) WARMSTONE_RETURN_IF_ERROR(Spill(share));
    share.records.Add(record);
    return {};
  }

  Status Drain(RecordSink sink) override {
    if (runs_.empty()) return DrainMemory(sink);
    WARMSTONE_RETURN_IF_ERROR(
        InParallel(shares_.size(), [this](size_t i) { return Spill(shares_[i]); }));
    const size_t most_inputs = std::max<size_t>(blocks_ - 1, 2);
    while (runs_.size() > most_inputs) {
      // No more than it takes, so that the other runs are spared a pass.
      const size_t inputs = std::min(most_inputs, runs_.size() - most_inputs + 1);
      SortedRun merged = {SpillRun(space_), runs_[inputs - 1].passes + 1};
      WARMSTONE_RETURN_IF_ERROR(
          MergeOldestRuns(inputs, std::bind_front(&SpillRun::Append, &merged.records)));
      WARMSTONE_RETURN_IF_ERROR(merged.records.Flush());
      runs_.push_back(std::move(merged));
    }
    space_.CountPasses(runs_.back().passes);
    return MergeOldestRuns(runs_.size(), sink);
  }

 private:
  Status Spill(SortShare& share) {
    if (share.records.count() == 0) return {};
    share.Sort();
    SpillRun run(space_);
    for (const SortEntry& entry : std::exchange(share.sorted, {})) {
      WARMSTONE_RETURN_IF_ERROR(run.Append(RecordAt(entry.stored)));
    }
    WARMSTONE_RETURN_IF_ERROR(run.Flush());
    share.records.Clear();
    const MutexLock lock(runs_mutex_);
    runs_.push_back({std::move(run)});
    return {};
  }

  Status DrainMemory(RecordSink sink) {
    WARMSTONE_RETURN_IF_ERROR(InParallel(shares_.size(), [this](size_t i) {
      shares_[i].Sort();
      return CheckNotInterrupted();
    }));
    std::vector<size_t> taken(shares_.size());
    const auto next = [&](size_t i, Record& record) {
      if (taken[i] == shares_[i].sorted.size()) return false;
      record = RecordAt(shares_[i].sorted[taken[i]++].stored);
      return true;
    };
    return MergeInputs(shares_.size(), next, sink);
  }

  // Drops them afterwards.
  Status MergeOldestRuns(size_t count, RecordSink sink) {
    std::deque<RunReader> readers;
    for (size_t i = 0; i < count; ++i) readers.emplace_back(runs_[i].records);
    Status read;
    const auto next = [&](size_t i, Record& record) {
      if (read.ok() && readers[i].Next(record)) return true;
      if (read.ok()) read = readers[i].status();
      return false;
    };
    WARMSTONE_RETURN_IF_ERROR(MergeInputs(
        count, next, [&](const Record& record) { return read.ok() ? sink(record) : read; }));
    readers.clear();
    for (size_t i = 0; i < count; ++i) runs_.pop_front();
    return read;
  }

  SpillSpace& space_;
  const size_t blocks_;  // That the memory holds.
  std::deque<SortShare> shares_;
  Mutex runs_mutex_;            // For spilling only.
  std::deque<SortedRun> runs_;  // By their passes.
};

class TopN final : public BlockingOperator {
 public:
  explicit TopN(size_t count) : count_(count) {}

  Status Take(const Record& record, size_t /*worker*/) override {
    const MutexLock lock(mutex_);
    if (kept_.size() == count_) {
      if (count_ == 0) return {};
      const auto last = std::prev(kept_.end());
      if (!(record < Record{last->first, last->second})) return {};
      kept_.erase(last);
    }
    kept_.emplace(record.key, record.value);
    return {};
  }

  Status Drain(RecordSink sink) override {
    const MutexLock lock(mutex_);
    for (const auto& [key, value] : kept_) WARMSTONE_RETURN_IF_ERROR(sink({key, value}));
    return {};
  }

 private:
  const size_t count_;
  Mutex mutex_;
  std::multiset<std::pair<std::string, std::string>> kept_ GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<BlockingOperator> NewSorter(SpillSpace& space, size_t workers,
                                            std::optional<size_t> memory_bytes) {
  return std::make_unique<Sorter>(space, workers, memory_bytes.value_or(space.work_memory()));
}

std::unique_ptr<BlockingOperator> NewTopN(size_t count) { return std::make_unique<TopN>(count); }

}  // namespace warmstone::tpch
