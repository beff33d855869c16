#include "db/store/api/snapshot.h"

#include <rocksdb/db.h>

#include "db/store/api/access.h"
#include "db/store/core/store_state.h"
#include "util/errors.h"

namespace warmstone::internal {

rocksdb::ReadOptions ReadSource::ToReadOptions() const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  options.fill_cache = fill_cache;
  return options;
}

Result<ReadSource> SourceOf(const TableState& table, const Snapshot& snapshot) {
  const std::shared_ptr<SnapshotState>& state = Access::StateOf(snapshot);
  Result<ReadSource> source =
      state == nullptr ? ReadSource{table.db, &table.family, nullptr} : state->SourceOf(table);
  if (!source.ok()) return source;
  source->has_snapshots = table.store.writer() != nullptr;
  if (table.store.spilling_cache() != nullptr) {
    source->fill_cache = table.flash_policy != CachePolicy::kNone;
  }
  return source;
}

std::shared_ptr<SnapshotState> SnapshotState::Take(StoreState& store) {
  std::shared_ptr<SnapshotState> state(new SnapshotState(store.id()), Dispose);
  state->Join(store.leases());
  if (store.follower() != nullptr) {
    state->frozen_ = store.follower()->Freeze();
  } else {
    const Gate::Pass between_loads = store.load_gate().Enter();
    state->db_ = store.writer();
    state->snapshot_ = state->db_->GetSnapshot();
  }
  return state;
}

void SnapshotState::Release() {
  if (snapshot_ != nullptr) db_->ReleaseSnapshot(snapshot_);
  frozen_.reset();
}

Result<ReadSource> SnapshotState::SourceOf(const TableState& table) const {
  if (table.store_id != store_id_) return InvalidArgument("the snapshot is of another store");
  if (frozen_ == nullptr) return ReadSource{db_, &table.family, snapshot_};
  for (const Family& family : frozen_->families) {
    if (family->GetID() == table.id) return ReadSource{frozen_->db.get(), &family, nullptr};
  }
  return ReadSource{};
}

}  // namespace warmstone::internal
