#include "db/store/core/snapshot.h"

#include "db/store/core/access.h"
#include "db/store/core/store_state.h"
#include "util/errors.h"

namespace warmstone::internal {

std::shared_ptr<SnapshotState> SnapshotState::Take(StoreState& store) {
  std::shared_ptr<SnapshotState> state(new SnapshotState, Dispose);
  state->store_id = store.id;
  state->Join(store.leases);
  const auto freeze = [&] { state->moment = store.Freeze(); };
  if (store.rows != nullptr) {
    state->past = store.rows->NewPast(freeze);
  } else {
    freeze();
  }
  return state;
}

rocksdb::ReadOptions ReadSource::ToReadOptions() const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  options.fill_cache = fill_cache;
  return options;
}

Result<ReadSource> SourceOf(const TableState& table, const Snapshot& snapshot) {
  const bool fill_cache =
      table.store.rocks.victim_cache == nullptr || table.flash_policy != CachePolicy::kNone;
  const SnapshotState* const state = Access::StateOf(snapshot).get();
  if (state == nullptr) return ReadSource{table.db, &table.family, nullptr, fill_cache};
  if (state->store_id != table.store_id) return InvalidArgument("the snapshot is of another store");
  const auto& [in_rocksdb, frozen] = state->moment;
  if (frozen == nullptr)
    return ReadSource{table.db, &table.family, in_rocksdb.get(), fill_cache, state->past.get()};
  for (const Family& family : frozen->families) {
    if (family->GetID() == table.id) return ReadSource{frozen->db.get(), &family, {}, fill_cache};
  }
  return ReadSource{};
}

}  // namespace warmstone::internal
