
#include "db/metrics/probes.h"
#include "db/rocks/counters.h"
#include "db/store/api/batch.h"
#include "db/store/api/calls.h"
#include "db/store/core/point_reads.h"
#include "db/store/core/table_moves.h"
#include "db/store/upkeep/upkeep.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/progress.h"

namespace warmstone {
namespace {

using internal::Change;
using internal::TableState;
using internal::WithTable;
using internal::Writer;

Status WriteOne(TableState* table, const Change& change, const WriteOptions& options) {
  return WithTable(table, [&]() -> Status {
    rocksdb::WriteBatch batch;
    WARMSTONE_RETURN_IF_ERROR(change.AppendTo(batch, table));
    WARMSTONE_RETURN_IF_ERROR(internal::CheckHeadroomFor(batch));
    return AsWriter(table->store, [&](Writer& writer) { return writer.Write(batch, options); });
  });
}

Result<std::string> CountedGet(const TableState& table, std::string_view key,
                               const ReadOptions& options) {
  GetProbe probe(*table.meter, table.store.caches->meter().records_workload());
  Result<std::string> value = GetRow(table, key, options);
  probe.Finish({&value, 1});
  return value;
}

// The defaults, if they cannot be had.
TableOptions OptionsOf(const TableState* table) {
  TableOptions options;
  if (table != nullptr && !table->guard->inherited()) {
    IgnoringExceptions([&] { options = table->options(); });
  }
  return options;
}

template <typename Change>
Status Reconfigure(TableState* table, const Change& change) {
  return internal::WithStoreOf(table, [&] { return AsReadyWriter(table->store, change); });
}

// No pass is held while it waits: closing may be ahead of it in the queue, and waits for passes.
template <typename Call>
Status AwaitOnRange(TableState* table, const KeyRange& range, Call call) {
  std::shared_ptr<internal::StoreState> store;
  WARMSTONE_RETURN_IF_ERROR(WithTable(table, [&] {
    store = table->store.weak_from_this().lock();
    if (store == nullptr) return internal::StoreClosed();
    return internal::CheckBounds(range.lower_bound, range.upper_bound);
  }));
  return AwaitWriter(store.get(), std::move(call));
}

}  // namespace

std::string EncodeCounter(int64_t count) {
  std::string value;
  AppendFixed(value, count);
  return value;
}

Result<int64_t> DecodeCounter(std::string_view value) {
  if (value.size() == kCounterBytes) return LoadFixed<int64_t>(value.data());
  return SafeStatus(StatusCode::kCorruption, {"the value is no counter: those have 8 bytes"});
}

Result<int64_t> internal::ReadCounter(const TableState* table,
                                      const std::function<Result<std::string>()>& get) {
  if (table == nullptr) return EmptyHandle();
  WARMSTONE_RETURN_IF_ERROR(Contained([&] { return CheckHasCounters(*table); }));
  Result<std::string> value = get();
  if (value.not_found()) return int64_t{0};
  if (value.ok()) return DecodeCounter(*value);
  return SafeStatus(value.status().code(), {value.status().message()});
}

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
    values = GetRows(*state_, keys, options);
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

Status Table::PutUntil(std::string_view key, std::string_view value, ExpiryTime expires_at,
                       const WriteOptions& options) const {
  return WriteOne(state_.get(), {Change::Kind::kPut, key, value, expires_at}, options);
}

Status Table::Add(std::string_view key, int64_t amount, const WriteOptions& options) const {
  return WriteOne(state_.get(), {.kind = Change::Kind::kAdd, .key = key, .amount = amount},
                  options);
}

Result<int64_t> Table::GetCounter(std::string_view key, const ReadOptions& options) const {
  const auto get = [&] { return Get(key, options); };
  return internal::ReadCounter(state_.get(), std::cref(get));
}

Status Table::Delete(std::string_view key, const WriteOptions& options) const {
  return WriteOne(state_.get(), {Change::Kind::kDelete, key, {}}, options);
}

Status Table::DeleteRange(std::string_view begin, std::string_view end,
                          const WriteOptions& options) const {
  return WriteOne(state_.get(), {Change::Kind::kDeleteRange, begin, end}, options);
}

Result<uint64_t> Table::EstimateBytes(const KeyRange& range) const {
  return WithTable(state_.get(), [&]() -> Result<uint64_t> {
    WARMSTONE_RETURN_IF_ERROR(internal::CheckBounds(range.lower_bound, range.upper_bound));
    const auto bytes_in = [&](Storage storage) {
      return BytesInRange(*state_->db, state_->family, range.lower_bound.value_or(""), EndOf(range),
                          storage);
    };
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t table_bytes, bytes_in(Storage::kTableFiles));
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t buffered_bytes, bytes_in(Storage::kWriteBuffers));
    return WithBlobBytes(*state_->db, state_->family, table_bytes) + buffered_bytes;
  });
}

Status Table::Compact(const KeyRange& range) const {
  return Contained([&] {
    return AwaitOnRange(state_.get(), range, [table = state_, range](Writer& writer) {
      return writer.Compact(table, range);
    });
  });
}

Result<EraseResult> Table::Erase(const KeyRange& range) const {
  return Contained([&]() -> Result<EraseResult> {
    const auto result = std::make_shared<EraseResult>();
    WARMSTONE_RETURN_IF_ERROR(AwaitOnRange(
        state_.get(), range, [table = state_, range, result](Writer& writer) -> Status {
          WARMSTONE_ASSIGN_OR_RETURN(*result, internal::Erase(writer, table, range));
          return {};
        }));
    return *result;
  });
}

bool Table::has_counters() const { return state_ != nullptr && state_->has_counters; }

std::chrono::seconds Table::expire_after() const {
  return state_ != nullptr ? state_->expire_after : std::chrono::seconds(0);
}

CachePolicy Table::policy() const { return OptionsOf(state_.get()).policy; }

Status Table::SetPolicy(CachePolicy policy) const {
  return Reconfigure(state_.get(),
                     [&](Writer& writer) { return writer.tables.SetPolicy(*state_, policy); });
}

TableFormat Table::format() const { return OptionsOf(state_.get()).format; }

Status Table::SetFormat(const TableFormat& format) const {
  return Reconfigure(state_.get(),
                     [&](Writer& writer) { return writer.tables.SetFormat(*state_, format); });
}

Result<WarmResult> Table::Warm(const WarmOptions& options) const {
  const auto warm = [&](const WarmOptions& contained) {
    return internal::Warm(*state_, contained);
  };
  return internal::WithStoreOf(state_.get(), [&] { return WithProgress(options, warm); });
}

std::string Table::directory() const { return OptionsOf(state_.get()).directory; }

Status Table::MoveTo(const std::string& directory) const {
  return Reconfigure(state_.get(),
                     [&](Writer& writer) { return MoveTable(writer, *state_, directory); });
}

}  // namespace warmstone
