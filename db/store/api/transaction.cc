#include "warmstone/transaction.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "db/store/api/calls.h"
#include "db/store/api/transaction_state.h"
#include "db/store/core/access.h"

namespace warmstone {
namespace {

using internal::Access;
using internal::Change;
using internal::TransactionState;

using StatePointer = std::shared_ptr<TransactionState>;

void WriteIn(const StatePointer& state, const Table& table, const Change& change) {
  if (state != nullptr) state->Write(table, change);
}

const Table& DefaultTableOf(const StatePointer& state) {
  static const Table no_table;
  return state != nullptr ? state->default_table() : no_table;
}

// Decides how Transact() makes its next attempt.
class Retries {
 public:
  const std::optional<Precedence>& precedence() const { return precedence_; }

  // After a conflict. False once too many runs were such that precedence could not help.
  bool GoOn(Arbiter& arbiter, uint64_t contested_hash, Duration run_time, bool is_in_vain) {
    // The first run has brought its rows into DRAM, so the second is mostly too quick to lose.
    constexpr int kRunsWithoutPrecedence = 2;
    constexpr int kMostVainRuns = 3;
    if (is_in_vain && ++vain_runs_ == kMostVainRuns) return false;
    if (++conflicts_ < kRunsWithoutPrecedence) return true;
    const uint64_t rank = precedence_ ? precedence_->rank : arbiter.NewRank();
    precedence_ = {rank, contested_hash, std::chrono::seconds(1) + 2 * run_time};
    return true;
  }

 private:
  std::optional<Precedence> precedence_;
  int conflicts_ = 0;
  int vain_runs_ = 0;
};

}  // namespace

Transaction Store::NewTransaction() {
  return Access::Make<Transaction>(TransactionState::Begin(state_.get()));
}

Status Store::Transact(const std::function<Status(Transaction&)>& function,
                       const WriteOptions& options) {
  if (!function) return SafeStatus(StatusCode::kInvalidArgument, {"the function is empty"});
  internal::SlowReads slow_reads;
  for (Retries retries;;) {
    const StatePointer state = TransactionState::Begin(state_.get(), retries.precedence());
    if (state == nullptr) return internal::EmptyHandle();
    if (!state->is_open()) return state->status();
    state->is_run_by_store = true;
    state->earlier_slow_reads = std::exchange(slow_reads, {});
    const TimePoint start = SystemClock().Now();
    auto transaction = Access::Make<Transaction>(state);
    if (Status refusal = function(transaction); !refusal.ok()) {
      Status synced = state->GiveUp(options);
      return synced.ok() ? std::move(refusal) : std::move(synced);
    }
    const Duration run_time = SystemClock().Now() - start;
    // A commit that is held up may lose it too, which is not the function's doing.
    const bool lost_precedence = state->reads().overtaken() && state->reads().lost_precedence();
    Status outcome = state->Commit(options);
    if (outcome.code() != StatusCode::kConflict) return outcome;
    slow_reads = std::exchange(state->slow_reads, {});
    // No precedence holds the clock back.
    const bool has_expired = state->reads().first_expiry() <=
                             Access::StateOf(state->default_table())->expiry_clock->latest();
    const bool is_in_vain = lost_precedence || (has_expired && retries.precedence());
    if (!retries.GoOn(*state_->arbiter, state->reads().contested_hash(), run_time, is_in_vain)) {
      return SafeStatus(
          StatusCode::kConflict,
          {has_expired ? "rows keep expiring before the transaction that reads them has ended"
                       : "the function keeps changing what it has read from outside the "
                         "transaction, or waits for a thread that does"});
    }
  }
}

Transaction::Transaction(std::shared_ptr<TransactionState> state) : state_(std::move(state)) {}
Transaction::Transaction(Transaction&& other) noexcept = default;

// Its cursors may remain.
Transaction::~Transaction() {
  if (state_ != nullptr) state_->End();
}

Transaction& Transaction::operator=(Transaction&& other) noexcept {
  Transaction former(std::move(other));
  state_.swap(former.state_);
  return *this;
}

Result<std::string> Transaction::Get(const Table& table, std::string_view key) {
  if (state_ == nullptr) return internal::EmptyHandle();
  return state_->Get(table, key);
}

std::vector<Result<std::string>> Transaction::MultiGet(const Table& table,
                                                       std::span<const std::string_view> keys) {
  std::vector<Result<std::string>> values;
  const Status status =
      state_ != nullptr ? state_->MultiGet(table, keys, values) : internal::EmptyHandle();
  if (status.ok()) return values;
  values.clear();
  IgnoringExceptions([&] { values.assign(keys.size(), status); });
  return values;
}

Result<int64_t> Transaction::GetCounter(const Table& table, std::string_view key) {
  const auto get = [&] { return Get(table, key); };
  Result<int64_t> count = internal::ReadCounter(Access::StateOf(table).get(), std::cref(get));
  if (!count.ok() && state_ != nullptr)
    state_->End(SafeStatus(count.status().code(), {count.status().message()}));
  return count;
}

Cursor Transaction::NewCursor(const Table& table, const CursorOptions& options) {
  return internal::NewTransactionCursor(state_, table, options);
}

void Transaction::Put(const Table& table, std::string_view key, std::string_view value) {
  WriteIn(state_, table, {Change::Kind::kPut, key, value});
}

void Transaction::PutUntil(const Table& table, std::string_view key, std::string_view value,
                           ExpiryTime expires_at) {
  WriteIn(state_, table, {Change::Kind::kPut, key, value, expires_at});
}

void Transaction::Add(const Table& table, std::string_view key, int64_t amount) {
  WriteIn(state_, table, {.kind = Change::Kind::kAdd, .key = key, .amount = amount});
}

void Transaction::Delete(const Table& table, std::string_view key) {
  WriteIn(state_, table, {Change::Kind::kDelete, key});
}

void Transaction::DeleteRange(const Table& table, std::string_view begin, std::string_view end) {
  WriteIn(state_, table, {Change::Kind::kDeleteRange, begin, end});
}

Result<std::string> Transaction::Get(std::string_view key) {
  return Get(DefaultTableOf(state_), key);
}

std::vector<Result<std::string>> Transaction::MultiGet(std::span<const std::string_view> keys) {
  return MultiGet(DefaultTableOf(state_), keys);
}

Cursor Transaction::NewCursor(const CursorOptions& options) {
  return NewCursor(DefaultTableOf(state_), options);
}

void Transaction::Put(std::string_view key, std::string_view value) {
  Put(DefaultTableOf(state_), key, value);
}

void Transaction::Delete(std::string_view key) { Delete(DefaultTableOf(state_), key); }

void Transaction::DeleteRange(std::string_view begin, std::string_view end) {
  DeleteRange(DefaultTableOf(state_), begin, end);
}

Status Transaction::Commit(const WriteOptions& options) {
  if (state_ == nullptr) return internal::EmptyHandle();
  if (state_->is_run_by_store) {
    state_->End(SafeStatus(StatusCode::kInvalidArgument,
                           {"Transact() commits by itself, once its function has returned"}));
  }
  return state_->Commit(options);
}

}  // namespace warmstone
