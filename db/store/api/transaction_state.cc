#include "db/store/api/transaction_state.h"

#include <utility>

#include "db/metrics/read_context.h"
#include "db/rocks/status.h"
#include "db/store/api/calls.h"
#include "db/store/core/access.h"
#include "db/store/core/point_reads.h"
#include "util/units.h"

namespace warmstone::internal {
namespace {

Status TooLarge() {
  return InvalidArgument("the transaction is past the limit of " +
                         FormatSize(kMaxTransactionBytes));
}

uint64_t CountDeviceReads() {
  const ReadContext& reads = ThisThreadReads();
  return reads.disk_reads + reads.flash_block_hits + reads.flash_row_hits;
}

// Tells a transaction when the rows expire that this thread gets while it exists.
class ExpiryNote {
 public:
  explicit ExpiryNote(ReadSet& reads) : reads_(reads) { first_ = kNeverExpires; }
  ExpiryNote(const ExpiryNote&) = delete;
  ExpiryNote& operator=(const ExpiryNote&) = delete;
  ~ExpiryNote() { reads_.NoteExpiry(first_); }

 private:
  ReadSet& reads_;
  ExpiryTime& first_ = ThisThreadReads().first_expiry;
};

// Fails if the read has.
Status PutOwnWritesOnTop(const OwnWrites& own, std::string_view key, Result<std::string>& value) {
  if (!value.ok() && !value.not_found()) return value.status();
  if (own.memory_bytes() == 0) return {};
  std::optional<std::string> seen =
      own.ValueOf(key, value.ok() ? std::optional(*std::move(value)) : std::nullopt);
  value = seen ? Result<std::string>(*std::move(seen)) : Absent();
  return {};
}

}  // namespace

TransactionState::TransactionState(StoreState& store)
    : default_table_(store.default_table), anchor_(Access::StateOf(default_table_).get()) {}

std::shared_ptr<TransactionState> TransactionState::Begin(
    StoreState* store, const std::optional<Precedence>& precedence) {
  const auto dispose = [](TransactionState* state) {
    if (state->may_use_reads()) delete state;
  };
  std::shared_ptr<TransactionState> state;
  if (store != nullptr)
    IgnoringExceptions([&] { state = {new TransactionState(*store), dispose}; });
  if (state == nullptr) return nullptr;
  static_cast<void>(state->Step([&] {
    if (precedence) state->reads_.Claim(*precedence);
    return WithStoreOf(state->anchor_, [&] {
      if (Writer* const writer = store->writer()) {
        writer->ExpectTransactions();
      } else {
        state->reads_.FixMoment(store->TakeSnapshot());
      }
      return Status();
    });
  }));
  return state;
}

Status TransactionState::Watch(const OwnWrites& own, std::string_view key) {
  WARMSTONE_RETURN_IF_ERROR(CheckKey(key));
  reads_.Watch(FlatKey(own.table().id, key));
  return CheckSize();
}

Result<std::string> TransactionState::ReadWatched(const Table& table, TableState& state,
                                                  std::string_view key) {
  auto& kept = earlier_slow_reads.values;
  auto earlier = kept.extract(kept.empty() ? std::string() : FlatKey(state.id, key));
  const auto is_unchanged = [&]() -> Result<bool> {
    return IsUnchangedSince(state, key, earlier_slow_reads.moment);
  };
  if (earlier && WithTable(&state, is_unchanged).value_or(false)) {
    slow_reads.Add(std::move(earlier.key()), earlier.mapped());
    return std::move(earlier.mapped());
  }
  const ExpiryNote note(reads_);
  const uint64_t device_reads = CountDeviceReads();
  Result<std::string> value = Absent();
  if (!reads_.overtaken()) value = table.Get(key);
  if (reads_.overtaken()) value = table.Get(key, {reads_.moment()});
  if (is_run_by_store && value.ok() && !state.expires() && CountDeviceReads() != device_reads)
    slow_reads.Add(FlatKey(state.id, key), *value);
  return value;
}

Result<std::string> TransactionState::Get(const Table& table, std::string_view key) {
  Result<std::string> value = Absent();
  Status status = With(table, [&](const OwnWrites& own) -> Status {
    if (!own.Hides(key)) {
      WARMSTONE_RETURN_IF_ERROR(Watch(own, key));
      value = ReadWatched(table, own.table(), key);
    }
    return PutOwnWritesOnTop(own, key, value);
  });
  if (!status.ok()) return status;
  return value;
}

Status TransactionState::MultiGet(const Table& table, std::span<const std::string_view> keys,
                                  std::vector<Result<std::string>>& values) {
  return With(table, [&](const OwnWrites& own) -> Status {
    std::vector<std::string_view> wanted;
    for (const std::string_view key : keys) {
      if (!own.Hides(key)) WARMSTONE_RETURN_IF_ERROR(Watch(own, wanted.emplace_back(key)));
    }
    std::vector<Result<std::string>> stored;
    const ExpiryNote note(reads_);
    if (!reads_.overtaken()) stored = table.MultiGet(wanted);
    if (reads_.overtaken()) stored = table.MultiGet(wanted, {reads_.moment()});
    if (stored.size() != wanted.size()) return OutOfMemory();
    auto next = stored.begin();
    for (const std::string_view key : keys) {
      values.push_back(own.Hides(key) ? Absent() : std::move(*next++));
      WARMSTONE_RETURN_IF_ERROR(PutOwnWritesOnTop(own, key, values.back()));
    }
    return {};
  });
}

void TransactionState::Write(const Table& table, const Change& change) {
  static_cast<void>(With(table, [&](OwnWrites& own) -> Status {
    WARMSTONE_RETURN_IF_ERROR(change.Check(&own.table()));
    // One that is too large by itself is not even copied.
    if (change.value_or_end.size() > kMaxTransactionBytes) return TooLarge();
    own.Add(change);
    return {};
  }));
}

Status TransactionState::Commit(const WriteOptions& options) {
  Status outcome = Step([&] { return Apply(options); });
  End();
  return outcome;
}

Status TransactionState::Apply(const WriteOptions& options) {
  earlier_slow_reads = {};  // An erase may wait for their snapshot, and the commit for that erase.
  rocksdb::WriteBatch batch(written_bytes_);
  for (const auto& entry : writes_) {
    const OwnWrites& own = entry.second;
    if (own.memory_bytes() == 0) continue;
    WARMSTONE_RETURN_IF_ERROR(WithTable(&own.table(), [&] { return own.AppendTo(batch); }));
  }
  return WithStoreOf(anchor_, [&]() -> Status {
    StoreState& store = anchor_->store;
    WARMSTONE_RETURN_IF_ERROR(CheckHeadroomFor(batch));
    const auto commit = [&](Writer& writer) { return writer.Commit(batch, options, reads_); };
    Status status = batch.Count() > 0 ? AsWriter(store, commit) : EndReading(options);
    if (status.ok()) store.commits.Add();
    if (status.code() == StatusCode::kConflict) store.conflicts.Add();
    if (is_run_by_store && reads_.overtaken()) {
      slow_reads.moment = reads_.moment();
    } else {
      slow_reads = {};
    }
    return status;
  });
}

Status TransactionState::GiveUp(const WriteOptions& options) {
  if (!is_open()) return {};
  Status outcome = WithStoreOf(anchor_, [&] { return EndReading(options); });
  End();
  return outcome;
}

Status TransactionState::EndReading(const WriteOptions& options) {
  reads_.End();
  Writer* const writer = anchor_->store.writer();
  const bool must_wait = writer != nullptr && options.durability == Durability::kDurable;
  return must_wait ? writer->AwaitDurableCommits() : Status();
}

void TransactionState::End(Status reason) {
  if (std::exchange(has_ended_, true)) return;
  failure_ = std::move(reason);
  if (may_use_reads()) reads_.End();
  writes_.clear();
  earlier_slow_reads = {};
}

Status TransactionState::status() const {
  if (!anchor_->guard->usable()) return anchor_->guard->Refusal();
  if (!failure_.ok()) return SafeStatus(failure_.code(), {failure_.message()});
  if (has_ended_) return SafeStatus(StatusCode::kInvalidArgument, {"the transaction has ended"});
  return anchor_->gate.closed() ? StoreClosed() : Status();
}

Result<OwnWrites*> TransactionState::WritesTo(const Table& table) {
  const TablePointer& state = Access::StateOf(table);
  if (state == nullptr) return EmptyHandle();
  WARMSTONE_RETURN_IF_ERROR(CheckIsTableOf(anchor_->store_id, *state));
  return &writes_.try_emplace(state->id, state).first->second;
}

Status TransactionState::CheckSize() const {
  return reads_.memory_bytes() + written_bytes_ <= kMaxTransactionBytes ? Status() : TooLarge();
}

}  // namespace warmstone::internal
