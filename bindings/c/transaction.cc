// Beginning and ending transactions. Their reads, cursors and writes are with those of a table.

#include <memory>

#include "bindings/c/calls.h"

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_transact(warmstone_store* store, warmstone_transaction_function function,
                                    void* context, int durability) {
  std::unique_ptr<warmstone_error, decltype(&warmstone_error_free)> refusal(nullptr,
                                                                            &warmstone_error_free);
  const auto run = [&](Transaction& transaction) -> Status {
    warmstone_transaction handle{.borrowed = &transaction};
    refusal.reset(function(context, &handle));
    return refusal != nullptr ? Status(StatusCode::kCancelled, {}) : handle.failure;
  };
  const Status outcome = Contained([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(function);
    WARMSTONE_ASSIGN_OR_RETURN(const WriteOptions options, WriteOptionsOf(durability));
    return store->store.Transact(run, options);
  });
  // A failed sync of what the function has read comes before its own error.
  const bool is_refused = refusal != nullptr && outcome.code() == StatusCode::kCancelled;
  return is_refused ? refusal.release() : NewError(outcome);
}

warmstone_error* warmstone_transaction_begin(warmstone_store* store,
                                             warmstone_transaction** transaction) {
  Clear(transaction);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(transaction);
    // A new transaction would tell of a closed store only at its first read.
    WARMSTONE_RETURN_IF_ERROR(store->store.OpenTable("default").status());
    *transaction = new warmstone_transaction{.owned = store->store.NewTransaction()};
    return {};
  });
}

warmstone_error* warmstone_transaction_commit(warmstone_transaction* transaction, int durability) {
  return CallStep(transaction, "transaction", [&]() -> Status {
    WARMSTONE_ASSIGN_OR_RETURN(const WriteOptions options, WriteOptionsOf(durability));
    return transaction->transaction().Commit(options);
  });
}

void warmstone_transaction_free(warmstone_transaction* transaction) {
  if (transaction != nullptr && transaction->owned) delete transaction;
}

}  // extern "C"
