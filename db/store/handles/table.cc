#include <algorithm>

#include "db/stats/probes.h"
#include "db/store/handles/batch.h"
#include "db/store/store_state.h"
#include "db/store/table_state.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

using internal::Change;
using internal::TableState;

Status CheckSize(const char* what, size_t bytes, uint64_t limit_bytes, const char* limit_in_words) {
  if (bytes <= limit_bytes) return {};
  return InvalidArgument(std::string(what) + " of " + std::to_string(bytes) +
                         " bytes is past the limit of " + std::to_string(limit_bytes) + " (" +
                         limit_in_words + ")");
}

Gate::Pass Enter(TableState* table) {
  return table != nullptr ? table->gate.Enter() : Gate::Pass();
}

Status RefusalOf(const TableState* table) {
  return table != nullptr ? table->Refusal() : internal::EmptyHandle();
}

Status WriteOne(TableState* table, const Change& change, const WriteOptions& options) {
  const Gate::Pass pass = Enter(table);
  if (!pass) return RefusalOf(table);
  // Room for the header and the lengths too, so that it is allocated once.
  constexpr size_t kFramingBytes = 32;
  const size_t change_bytes = change.key.size() + change.value_or_end.size();
  rocksdb::WriteBatch batch(std::min<size_t>(change_bytes, kMiB) + kFramingBytes);
  WARMSTONE_RETURN_IF_ERROR(change.AppendTo(batch, table->family.get()));
  return table->store.Write(batch, options);
}

Result<std::string> CountedGet(const TableState& table, std::string_view key,
                               const ReadOptions& options) {
  GetProbe probe(*table.meter, table.store.meter().records_workload());
  Result<std::string> value = table.store.Get(table, key, options);
  probe.Finish({&value, 1});
  return value;
}

// Runs `action`, which returns a Status or a Result, with a pass of the table's store.
template <typename Action>
auto InStoreOf(TableState* table, const Action& action) -> decltype(action()) {
  Gate::Pass store_pass;
  {
    // Traded for the store's, because whoever drops this table holds the catalog and waits for it.
    const Gate::Pass table_pass = Enter(table);
    if (!table_pass) return RefusalOf(table);
    store_pass = table->store.gate().Enter();
  }
  if (!store_pass) return internal::StoreClosed();
  return action();
}

template <typename Action>
Status Reconfigure(TableState* table, const Action& action) {
  return InStoreOf(table, [&]() -> Status {
    WARMSTONE_RETURN_IF_ERROR(table->store.PrepareToWrite());
    return action();
  });
}

}  // namespace

namespace internal {

Status TableState::Refusal() const {
  return dropped ? InvalidArgument("table " + Quote(name) + " has been dropped") : StoreClosed();
}

TableOptions TableState::options() const {
  const std::lock_guard lock(options_mutex_);
  return options_;
}

void TableState::set_options(TableOptions options) {
  const std::lock_guard lock(options_mutex_);
  options_ = std::move(options);
}

Status EmptyHandle() { return InvalidArgument("the handle is empty, or has been moved from"); }

Status StoreClosed() { return {StatusCode::kClosed, "the store has been closed"}; }

Status CheckKey(std::string_view key) {
  return CheckSize("a key", key.size(), kMaxKeyBytes, "64 KiB");
}

Status CheckValue(std::string_view value) {
  return CheckSize("a value", value.size(), kMaxValueBytes, "1 GiB");
}

}  // namespace internal

std::string_view Table::name() const {
  return state_ != nullptr ? std::string_view(state_->name) : std::string_view();
}

Result<std::string> Table::Get(std::string_view key, const ReadOptions& options) const {
  const Gate::Pass pass = Enter(state_.get());
  if (!pass) return RefusalOf(state_.get());
  return CountedGet(*state_, key, options);
}

std::vector<Result<std::string>> Table::MultiGet(std::span<const std::string_view> keys,
                                                 const ReadOptions& options) const {
  const Gate::Pass pass = Enter(state_.get());
  if (!pass) {
    std::vector<Result<std::string>> refusals(keys.size(), RefusalOf(state_.get()));
    return refusals;
  }
  GetProbe probe(*state_->meter, /*may_time=*/false);
  std::vector<Result<std::string>> values = state_->store.MultiGet(*state_, keys, options);
  probe.Finish(values);
  return values;
}

Status Table::Put(std::string_view key, std::string_view value, const WriteOptions& options) const {
  return WriteOne(state_.get(), {Change::Kind::kPut, key, value}, options);
}

Status Table::Delete(std::string_view key, const WriteOptions& options) const {
  return WriteOne(state_.get(), {Change::Kind::kDelete, key, {}}, options);
}

Status Table::DeleteRange(std::string_view begin, std::string_view end,
                          const WriteOptions& options) const {
  return WriteOne(state_.get(), {Change::Kind::kDeleteRange, begin, end}, options);
}

CachePolicy Table::policy() const {
  return state_ != nullptr ? state_->options().policy : CachePolicy::kDefault;
}

Status Table::SetPolicy(CachePolicy policy) const {
  return Reconfigure(state_.get(),
                     [&] { return state_->store.catalog().SetPolicy(*state_, policy); });
}

Result<WarmResult> Table::Warm(const WarmOptions& options) const {
  return InStoreOf(state_.get(), [&] { return state_->store.Warm(*state_, options); });
}

std::string Table::directory() const {
  return state_ != nullptr ? state_->options().directory : "";
}

Status Table::MoveTo(const std::string& directory) const {
  return Reconfigure(state_.get(), [&] { return state_->store.MoveTable(*state_, directory); });
}

}  // namespace warmstone
