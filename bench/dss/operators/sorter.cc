#include "bench/dss/operators/sorter.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "bench/dss/operators/parallel.h"
#include "bench/dss/operators/spill_run.h"
#include "util/counter.h"
#include "util/errors.h"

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

// One worker's share of the memory.
struct alignas(kCacheLineBytes) SortLane {
  explicit SortLane(size_t memory_bytes) : records(memory_bytes, sizeof(SortEntry)) {}

  void Sort() {
    sorted.reserve(records.count());
    records.ForEach([this](const char* stored) {
      sorted.push_back({PrefixOf(RecordAt(stored).key), stored});
    });
    std::sort(sorted.begin(), sorted.end());
  }

  std::mutex mutex;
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
  std::vector<Head> heads;
  for (Head head; head.input < inputs; ++head.input) {
    if (next(head.input, head.record)) heads.push_back(head);
  }
  std::make_heap(heads.begin(), heads.end(), later);
  while (!heads.empty()) {
    std::pop_heap(heads.begin(), heads.end(), later);
    Head& least = heads.back();
    WARMSTONE_RETURN_IF_ERROR(sink(least.record.key, least.record.value));
    if (next(least.input, least.record)) {
      std::push_heap(heads.begin(), heads.end(), later);
    } else {
      heads.pop_back();
    }
  }
  return {};
}

}  // namespace

class Sorter::State {
 public:
  State(SpillSpace& space, size_t workers, size_t memory_bytes)
      : space_(space), blocks_(memory_bytes / space.block_bytes()) {
    // A lane needs a block to write through, and should have more than that to sort.
    const size_t count = std::max<size_t>(std::min(workers, blocks_ / 4), 1);
    for (size_t i = 0; i < count; ++i) {
      lanes_.emplace_back(memory_bytes / count - space.block_bytes());
    }
  }

  Status Add(const Record& record, size_t worker) {
    WARMSTONE_RETURN_IF_ERROR(CheckLengths(record));
    SortLane& lane = lanes_[worker % lanes_.size()];
    const std::lock_guard lock(lane.mutex);
    if (!lane.records.HasRoomFor(record)) WARMSTONE_RETURN_IF_ERROR(Spill(lane));
    lane.records.Add(record);
    return {};
  }

  Status Drain(RecordSink sink) {
    if (runs_.empty()) return DrainMemory(sink);
    WARMSTONE_RETURN_IF_ERROR(
        InParallel(lanes_.size(), [this](size_t i) { return Spill(lanes_[i]); }));
    const size_t most_inputs = std::max<size_t>(blocks_ - 1, 2);
    while (runs_.size() > most_inputs) {
      // No more than it takes, so that the other runs are spared a pass.
      const size_t inputs = std::min(most_inputs, runs_.size() - most_inputs + 1);
      SortedRun merged = {SpillRun(space_), runs_[inputs - 1].passes + 1};
      WARMSTONE_RETURN_IF_ERROR(
          MergeOldestRuns(inputs, [&merged](std::string_view key, std::string_view value) {
            return merged.records.Append({key, value});
          }));
      WARMSTONE_RETURN_IF_ERROR(merged.records.Flush());
      runs_.push_back(std::move(merged));
    }
    space_.CountPasses(runs_.back().passes);
    return MergeOldestRuns(runs_.size(), sink);
  }

 private:
  Status Spill(SortLane& lane) {
    if (lane.records.count() == 0) return {};
    lane.Sort();
    SpillRun run(space_);
    for (const SortEntry& entry : std::exchange(lane.sorted, {})) {
      WARMSTONE_RETURN_IF_ERROR(run.Append(RecordAt(entry.stored)));
    }
    WARMSTONE_RETURN_IF_ERROR(run.Flush());
    lane.records.Clear();
    const std::lock_guard lock(runs_mutex_);
    runs_.push_back({std::move(run)});
    return {};
  }

  Status DrainMemory(RecordSink sink) {
    WARMSTONE_RETURN_IF_ERROR(InParallel(lanes_.size(), [this](size_t i) {
      lanes_[i].Sort();
      return CheckNotInterrupted();
    }));
    std::vector<size_t> taken(lanes_.size());
    const auto next = [&](size_t i, Record& record) {
      if (taken[i] == lanes_[i].sorted.size()) return false;
      record = RecordAt(lanes_[i].sorted[taken[i]++].stored);
      return true;
    };
    return MergeInputs(lanes_.size(), next, sink);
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
    WARMSTONE_RETURN_IF_ERROR(
        MergeInputs(count, next, [&](std::string_view key, std::string_view value) {
          return read.ok() ? sink(key, value) : read;
        }));
    readers.clear();
    for (size_t i = 0; i < count; ++i) runs_.pop_front();
    return read;
  }

  SpillSpace& space_;
  const size_t blocks_;  // That the memory holds.
  std::deque<SortLane> lanes_;
  std::mutex runs_mutex_;
  std::deque<SortedRun> runs_;  // By their passes.
};

Sorter::Sorter(SpillSpace& space, size_t workers, size_t memory_bytes)
    : state_(std::make_unique<State>(space, workers, memory_bytes)) {}

Sorter::~Sorter() = default;

Status Sorter::Add(std::string_view key, std::string_view value, size_t worker) {
  return state_->Add({key, value}, worker);
}

Status Sorter::Drain(RecordSink sink) { return state_->Drain(sink); }

}  // namespace warmstone::tpch
