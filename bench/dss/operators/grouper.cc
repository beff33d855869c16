#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "bench/dss/operators/blocking.h"
#include "bench/run/runner.h"
#include "util/counter.h"
#include "util/hash.h"
#include "util/mutex.h"

namespace warmstone::tpch {
namespace {

// An open hash table, at most half full. One thread at a time.
class GroupTable {
 public:
  // While the slots double, there are six for each record.
  explicit GroupTable(size_t memory_bytes) : records_(memory_bytes, 6 * sizeof(char*)) {}

  // False if the key is new and there is no room.
  bool Add(const Record& record, FoldFunction fold) {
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

  Status EmptyInto(BlockingOperator& sorter, size_t worker) {
    Status status =
        records_.Drain([&](const Record& record) { return sorter.Add(record, worker); });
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

struct alignas(kCacheLineBytes) GroupShare {
  explicit GroupShare(size_t memory_bytes) : table(memory_bytes) {}

  Mutex mutex;  // For adding only.
  GroupTable table;
};

class Grouper final : public BlockingOperator {
 public:
  Grouper(SpillSpace& space, size_t workers, FoldFunction fold)
      : fold_(fold), sorter_(NewSorter(space, workers, space.work_memory() / 2)) {
    const size_t memory_bytes = space.work_memory() / 2;
    const size_t count = std::max<size_t>(std::min<size_t>(workers, memory_bytes / kPageBytes), 1);
    for (size_t i = 0; i < count; ++i) shares_.emplace_back(memory_bytes / count);
  }

  Status Take(const Record& record, size_t worker) override {
    GroupShare& share = shares_[worker % shares_.size()];
    const MutexLock lock(share.mutex);
    while (!share.table.Add(record, fold_)) {
      WARMSTONE_RETURN_IF_ERROR(share.table.EmptyInto(*sorter_, worker));
    }
    return {};
  }

  Status Drain(RecordSink sink) override {
    WARMSTONE_RETURN_IF_ERROR(InParallel(
        shares_.size(), [this](size_t i) { return shares_[i].table.EmptyInto(*sorter_, i); }));
    bool in_group = false;
    std::string group;
    std::string total;
    const auto fold_neighbours = [&](const Record& record) {
      if (in_group && record.key == group) {
        fold_(total.data(), record.value.data());
        return Status();
      }
      if (std::exchange(in_group, true)) WARMSTONE_RETURN_IF_ERROR(sink({group, total}));
      group = record.key;
      total = record.value;
      return Status();
    };
    WARMSTONE_RETURN_IF_ERROR(sorter_->Drain(fold_neighbours));
    return in_group ? sink({group, total}) : Status();
  }

 private:
  const FoldFunction fold_;
  const std::unique_ptr<BlockingOperator> sorter_;
  std::deque<GroupShare> shares_;
};

}  // namespace

std::unique_ptr<BlockingOperator> NewGrouper(SpillSpace& space, size_t workers, FoldFunction fold) {
  return std::make_unique<Grouper>(space, workers, fold);
}

}  // namespace warmstone::tpch
