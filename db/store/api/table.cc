#include <utility>

#include "db/metrics/probes.h"
#include "db/store/api/batch.h"
#include "db/store/core/store_state.h"
#include "db/store/core/table_state.h"
#include "util/errors.h"
#include "util/progress.h"
#include "util/text.h"

namespace warmstone {
namespace {

using internal::Change;
using internal::TableState;
using internal::WithTable;

Status CheckSize(const char* what, size_t bytes, uint64_t limit_bytes, const char* limit_in_words) {
  if (bytes <= limit_bytes) return {};
  return InvalidArgument(std::string(what) + " of " + std::to_string(bytes) +
                         " bytes is past the limit of " + std::to_string(limit_bytes) + " (" +
                         limit_in_words + ")");
}

Status WriteOne(TableState* table, const Change& change, const WriteOptions& options) {
  return WithTable(table, [&]() -> Status {
    rocksdb::WriteBatch batch;
    WARMSTONE_RETURN_IF_ERROR(change.AppendTo(batch, table->family.get()));
    WARMSTONE_RETURN_IF_ERROR(internal::CheckHeadroomFor(batch));
    return table->store.Write(batch, options);
  });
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
  // Traded for the table's, because whoever drops this table holds the catalog and waits for it.
  Gate::Pass store_pass;
  Status entered = WithTable(table, [&] {
    store_pass = table->store.gate().Enter();
    return store_pass ? Status() : internal::StoreClosed();
  });
  if (!entered.ok()) return entered;
  return table->guard->Run(action);
}

// The defaults, if they cannot be had.
TableOptions OptionsOf(const TableState* table) {
  TableOptions options;
  if (table != nullptr && !table->guard->inherited()) {
    IgnoringExceptions([&] { options = table->options(); });
  }
  return options;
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

TableState::TableState(StoreState& owner, uint64_t owner_id, std::string table_name,
                       uint32_t family_id)
    : name(std::move(table_name)),
      id(family_id),
      store_id(owner_id),
      guard(owner.guard()),
      store(owner) {}

Status TableState::Refusal() const {
  return dropped ? InvalidArgument("table " + Quote(name) + " has been dropped") : StoreClosed();
}

TableOptions TableState::options() const {
  const MutexLock lock(options_mutex_);
  return options_;
}

void TableState::set_options(TableOptions options) {
  const MutexLock lock(options_mutex_);
  options_ = std::move(options);
}

Status EmptyHandle() {
  return SafeStatus(
      StatusCode::kInvalidArgument,
      {"the handle is empty: it has been moved from, or there was no memory to make it"});
}

Status StoreClosed() { return SafeStatus(StatusCode::kClosed, {"the store has been closed"}); }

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
  return WithTable(state_.get(), [&] { return CountedGet(*state_, key, options); });
}

std::vector<Result<std::string>> Table::MultiGet(std::span<const std::string_view> keys,
                                                 const ReadOptions& options) const {
  std::vector<Result<std::string>> values;
  const Status status = WithTable(state_.get(), [&] {
    GetProbe probe(*state_->meter, /*may_time=*/false);
    values = state_->store.MultiGet(*state_, keys, options);
    probe.Finish(values);
    return Status();
  });
  if (status.ok()) return values;
  IgnoringExceptions([&] {
    values.reserve(keys.size());
    while (values.size() < keys.size()) {
      values.emplace_back(SafeStatus(status.code(), {status.message()}));
    }
  });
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

CachePolicy Table::policy() const { return OptionsOf(state_.get()).policy; }

Status Table::SetPolicy(CachePolicy policy) const {
  return Reconfigure(state_.get(),
                     [&] { return state_->store.catalog().SetPolicy(*state_, policy); });
}

Result<WarmResult> Table::Warm(const WarmOptions& options) const {
  return InStoreOf(state_.get(), [&] {
    return WithProgress(options, [&](const WarmOptions& contained) {
      return state_->store.Warm(*state_, contained);
    });
  });
}

std::string Table::directory() const { return OptionsOf(state_.get()).directory; }

Status Table::MoveTo(const std::string& directory) const {
  return Reconfigure(state_.get(), [&] { return state_->store.MoveTable(*state_, directory); });
}

}  // namespace warmstone
