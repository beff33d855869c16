#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/conflicts/arbiter.h"
#include "db/store/api/own_writes.h"
#include "db/store/api/slow_reads.h"
#include "util/errors.h"
#include "warmstone/store.h"

namespace warmstone::internal {

// What a Transaction and its cursors share. One thread at a time.
class TransactionState {
 public:
  // Null if memory is short. A failure to begin shows in status().
  static std::shared_ptr<TransactionState> Begin(StoreState* store,
                                                 const std::optional<Precedence>& precedence = {});

  // Runs a public call on `table`, with what the transaction has written to that. A failure ends
  // the transaction.
  template <typename Call>
  Status With(const Table& table, const Call& call) {
    return Step([&]() -> Status {
      WARMSTONE_ASSIGN_OR_RETURN(OwnWrites* const writes, WritesTo(table));
      const uint64_t bytes_before = writes->memory_bytes();
      WARMSTONE_RETURN_IF_ERROR(call(*writes));
      written_bytes_ += writes->memory_bytes() - bytes_before;
      return CheckSize();
    });
  }
  // The others are as in Transaction.
  Result<std::string> Get(const Table& table, std::string_view key);
  Status MultiGet(const Table& table, std::span<const std::string_view> keys,
                  std::vector<Result<std::string>>& values);
  void Write(const Table& table, const Change& change);
  Status Commit(const WriteOptions& options);
  // Ends it without its writes, once what it has seen is as durable as `options` say.
  Status GiveUp(const WriteOptions& options);

  // Lets go of all that it holds of the store. Later calls fail with `reason`, if there is one.
  void End(Status reason = {});
  bool is_open() const {
    return !has_ended_ && anchor_->guard->usable() && !anchor_->gate.closed();
  }
  // Why it has ended.
  Status status() const;

  const Table& default_table() const { return default_table_; }
  ReadSet& reads() { return reads_; }
  // False in a forked child, or once the store has stopped: the arbiter may be locked for good.
  bool may_use_reads() const { return anchor_->guard->usable(); }

  bool is_run_by_store = false;  // By Transact(), which also commits it. It keeps the next two.
  SlowReads slow_reads;
  SlowReads earlier_slow_reads;

 private:
  explicit TransactionState(StoreState& store);

  template <typename Call>
  Status Step(const Call& call) {
    if (!is_open()) return status();
    Status outcome = Contained(call);
    if (outcome.ok()) return outcome;
    End(std::move(outcome));
    return status();
  }
  Result<OwnWrites*> WritesTo(const Table& table);
  Status Watch(const OwnWrites& own, std::string_view key);
  Result<std::string> ReadWatched(const Table& table, TableState& state, std::string_view key);
  Status CheckSize() const;
  Status Apply(const WriteOptions& options);
  Status EndReading(const WriteOptions& options);  // With a pass of the store.

  const Table default_table_;
  TableState* const anchor_;  // That table's, through which it reaches the store.
  ReadSet reads_{*anchor_->arbiter};
  std::map<uint32_t, OwnWrites> writes_;  // By table.
  uint64_t written_bytes_ = 0;
  bool has_ended_ = false;
  Status failure_;
};

// As Transaction::NewCursor().
Cursor NewTransactionCursor(const std::shared_ptr<TransactionState>& transaction,
                            const Table& table, const CursorOptions& options);

}  // namespace warmstone::internal
