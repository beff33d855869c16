#include "bench/dss/operators/grouper.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "bench/dss/operators/parallel.h"
#include "bench/dss/operators/sorter.h"
#include "util/counter.h"
#include "util/errors.h"
#include "util/hash.h"

namespace warmstone::tpch {
namespace {

// An open hash table, at most half full. One thread at a time.
class GroupTable {
 public:
  // While the slots double, there are six for each record.
  explicit GroupTable(size_t memory_bytes) : records_(memory_bytes, 6 * sizeof(char*)) {}

  // False if the key is new and there is no room.
  bool Add(const Record& record, Grouper::Fold fold) {
    char*& slot = SlotOf(record.key);
    if (slot != nullptr) {
      fold(slot + sizeof(RecordLengths) + record.key.size(), record.value.data());
      return true;
    }
    if (!records_.HasRoomFor(record)) return false;
    slot = records_.Add(record);
    if (2 * records_.count() > slots_.size()) {
      for (char* stored : std::exchange(slots_, std::vector<char*>(2 * slots_.size()))) {
        if (stored != nullptr) SlotOf(RecordAt(stored).key) = stored;
      }
    }
    return true;
  }

  Status EmptyInto(Sorter& sorter, size_t worker) {
    Status status;
    records_.ForEach([&](const char* stored) {
      const Record record = RecordAt(stored);
      if (status.ok()) status = sorter.Add(record.key, record.value, worker);
    });
    records_.Clear();
    slots_ = std::vector<char*>(kFirstSlots);
    return status;
  }

 private:
  static constexpr size_t kFirstSlots = 16;

  char*& SlotOf(std::string_view key) {
    for (uint64_t at = Hash64(key);; ++at) {
      char*& slot = slots_[at & (slots_.size() - 1)];
      if (slot == nullptr || RecordAt(slot).key == key) return slot;
    }
  }

  RecordBuffer records_;
  std::vector<char*> slots_ = std::vector<char*>(kFirstSlots);
};

struct alignas(kCacheLineBytes) GroupLane {
  explicit GroupLane(size_t memory_bytes) : table(memory_bytes) {}

  std::mutex mutex;
  GroupTable table;
};

}  // namespace

class Grouper::State {
 public:
  State(SpillSpace& space, size_t workers, Fold fold)
      : fold_(fold), sorter_(space, workers, space.work_memory() / 2) {
    const size_t memory_bytes = space.work_memory() / 2;
    const size_t count = std::max<size_t>(std::min<size_t>(workers, memory_bytes / kPageBytes), 1);
    for (size_t i = 0; i < count; ++i) lanes_.emplace_back(memory_bytes / count);
  }

  Status Add(const Record& record, size_t worker) {
    WARMSTONE_RETURN_IF_ERROR(CheckLengths(record));
    GroupLane& lane = lanes_[worker % lanes_.size()];
    const std::lock_guard lock(lane.mutex);
    while (!lane.table.Add(record, fold_)) {
      WARMSTONE_RETURN_IF_ERROR(lane.table.EmptyInto(sorter_, worker));
    }
    return {};
  }

  Status Drain(RecordSink sink) {
    WARMSTONE_RETURN_IF_ERROR(InParallel(
        lanes_.size(), [this](size_t i) { return lanes_[i].table.EmptyInto(sorter_, i); }));
    bool in_group = false;
    std::string group;
    std::string total;
    const auto fold_neighbours = [&](std::string_view key, std::string_view value) {
      if (in_group && key == group) {
        fold_(total.data(), value.data());
        return Status();
      }
      if (std::exchange(in_group, true)) WARMSTONE_RETURN_IF_ERROR(sink(group, total));
      group = key;
      total = value;
      return Status();
    };
    WARMSTONE_RETURN_IF_ERROR(sorter_.Drain(fold_neighbours));
    return in_group ? sink(group, total) : Status();
  }

 private:
  const Fold fold_;
  Sorter sorter_;
  std::deque<GroupLane> lanes_;
};

Grouper::Grouper(SpillSpace& space, size_t workers, Fold fold)
    : state_(std::make_unique<State>(space, workers, fold)) {}

Grouper::~Grouper() = default;

Status Grouper::Add(std::string_view key, std::string_view value, size_t worker) {
  return state_->Add({key, value}, worker);
}

Status Grouper::Drain(RecordSink sink) { return state_->Drain(sink); }

}  // namespace warmstone::tpch
