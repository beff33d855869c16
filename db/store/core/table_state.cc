#include "db/store/core/table_state.h"

#include <utility>

#include "db/store/core/store_state.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::internal {
namespace {

[[gnu::cold]] Status PastLimit(const char* what, size_t bytes, uint64_t limit_bytes,
                               const char* limit_in_words) {
  return InvalidArgument(std::string(what) + " of " + std::to_string(bytes) +
                         " bytes is past the limit of " + std::to_string(limit_bytes) + " (" +
                         limit_in_words + ")");
}

}  // namespace

TableState::TableState(StoreState& owner, rocksdb::DB* database, Family handle,
                       const TableOptions& kind)
    : name(handle->GetName()),
      id(handle->GetID()),
      store_id(owner.id),
      guard(owner.guard),
      meter(owner.caches->meter().Table(name)),
      has_counters(kind.counters),
      expire_after(kind.expire_after),
      expiry_clock(owner.rocks.expiry_clock),
      arbiter(owner.arbiter),
      store(owner),
      indexes(owner.rocks.indexes.get()),
      db(database),
      family(std::move(handle)) {}

Status TableState::Refusal() const {
  return dropped ? InvalidArgument("table " + Quote(name) + " has been dropped") : StoreClosed();
}

void TableState::Retire() {
  dropped = true;
  gate.Close();
  family.reset();
}

TableOptions TableState::options() const {
  const MutexLock lock(options_mutex_);
  return options_;
}

void TableState::set_options(TableOptions options) {
  const MutexLock lock(options_mutex_);
  has_prefix = options.format.prefix_bytes > 0;
  options_ = std::move(options);
}

Status TableState::CheckOpen() const { return dropped ? Refusal() : store.CheckOpen(); }

Status TableState::ListFiles(rocksdb::ColumnFamilyMetaData& files) {
  const Gate::Pass pass = gate.Enter();
  if (!pass) return Refusal();
  db->GetColumnFamilyMetaData(family.get(), &files);
  return {};
}

bool TableState::HasUnflushedRows() {
  const Gate::Pass pass = gate.Enter();
  return pass && (Property(rocksdb::DB::Properties::kNumEntriesActiveMemTable) > 0 ||
                  Property(rocksdb::DB::Properties::kNumImmutableMemTable) > 0);
}

Status EmptyHandle() {
  return SafeStatus(
      StatusCode::kInvalidArgument,
      {"the handle is empty: it was never opened, has been moved from, or found no memory"});
}

Status StoreClosed() { return SafeStatus(StatusCode::kClosed, {"the store has been closed"}); }

Status CheckKey(std::string_view key) {
  if (key.size() <= kMaxKeyBytes) return {};
  return PastLimit("a key", key.size(), kMaxKeyBytes, "64 KiB");
}

Status CheckValue(std::string_view value) {
  if (value.size() <= kMaxValueBytes) return {};
  return PastLimit("a value", value.size(), kMaxValueBytes, "1 GiB");
}

Status CheckIsTableOf(uint64_t store_id, const TableState& table) {
  if (table.store_id != store_id)
    return InvalidArgument("table " + Quote(table.name) + " is of another store");
  return table.dropped ? table.Refusal() : Status();
}

Status CheckHasCounters(const TableState& table) {
  if (table.has_counters) return {};
  return InvalidArgument("table " + Quote(table.name) + " was not made for counters");
}

Status CheckBounds(const std::optional<std::string>& lower,
                   const std::optional<std::string>& upper) {
  if (!lower || !upper || *lower <= *upper) return {};
  return InvalidArgument("the upper bound lies below the lower bound");
}

}  // namespace warmstone::internal
