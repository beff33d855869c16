#include "db/store/core/held_range.h"

#include <chrono>
#include <utility>

#include "db/rocks/database.h"
#include "db/rows/batch_changes.h"

namespace warmstone::internal {
namespace {

class KeyFinder final : private ChangeListener {
 public:
  KeyFinder(uint32_t table_id, const KeyRange& range) : table_id_(table_id), range_(range) {}

  bool FindsAny(const rocksdb::WriteBatch& batch) {
    ListChanges(batch);
    return found_;
  }

 private:
  void OnKey(uint32_t table_id, std::string_view key) override {
    found_ = found_ || (table_id == table_id_ && Contains(range_, key));
  }
  void OnRange(uint32_t /*table_id*/, std::string_view /*begin*/,
               std::string_view /*end*/) override {}

  const uint32_t table_id_;
  const KeyRange& range_;
  bool found_ = false;
};

}  // namespace

HeldRange::Hold::Hold(HeldRange& held, Gate& gate, uint32_t table_id, KeyRange range)
    : held_(held) {
  const Gate::Pause no_writes(gate);
  const MutexLock lock(held.mutex_);
  held.table_id_ = table_id;
  held.range_ = std::move(range);
  held.is_held_ = true;
}

HeldRange::Hold::~Hold() {
  const MutexLock lock(held_.mutex_);
  held_.is_held_ = false;
  held_.released_.notify_all();
}

void HeldRange::WaitIfInside(const rocksdb::WriteBatch& batch, Gate::Pass& pass) {
  MutexLock lock(mutex_);
  if (!is_held_ || !KeyFinder(table_id_, range_).FindsAny(batch)) return;
  pass.reset();
  released_.wait_for(lock, std::chrono::milliseconds(50));
}

}  // namespace warmstone::internal
