// How a public call enters a store: through its guard, and with a pass that keeps it open. Each
// `call` returns a Status or a Result. A null state is an empty handle.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "db/store/core/writer.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone::internal {

template <typename Call>
std::invoke_result_t<Call> WithPass(StoreState& store, const Call& call) {
  const Gate::Pass pass = store.gate.Enter();
  if (!pass) return StoreClosed();
  return call();
}

template <typename Call>
std::invoke_result_t<Call> WithStore(const std::shared_ptr<StoreState>& store, const Call& call) {
  if (store == nullptr) return EmptyHandle();
  return store->guard->Run([&] { return WithPass(*store, call); });
}

template <typename Call>
std::invoke_result_t<Call> WithTable(TableState* table, const Call& call) {
  if (table == nullptr) return EmptyHandle();
  return table->guard->Run([&]() -> std::invoke_result_t<Call> {
    const Gate::Pass pass = table->gate.Enter();
    if (!pass) return table->Refusal();
    return call();
  });
}

// For long work on a table. It gets a pass of the store in place of the table's, because whoever
// drops the table holds the catalog and waits for that.
template <typename Call>
std::invoke_result_t<Call> WithStoreOf(TableState* table, const Call& call) {
  Gate::Pass pass;
  Status entered = WithTable(table, [&] {
    pass = table->store.gate.Enter();
    return pass ? Status() : StoreClosed();
  });
  if (!entered.ok()) return entered;
  return table->guard->Run(call);
}

// Inside one of the above. Fails on a follower.
template <typename Call>
std::invoke_result_t<Call, Writer&> AsWriter(StoreState& store, const Call& call) {
  Writer* const writer = store.writer();
  if (writer == nullptr) return Status(StatusCode::kNotSupported, "a follower cannot write");
  return call(*writer);
}

// The same, for a change that is no write or flush. Those call PrepareToWrite() themselves.
template <typename Call>
auto AsReadyWriter(StoreState& store, const Call& call) {
  return AsWriter(store, [&](Writer& writer) -> std::invoke_result_t<Call, Writer&> {
    WARMSTONE_RETURN_IF_ERROR(writer.PrepareToWrite());
    return call(writer);
  });
}

// As WithStore() and AsWriter(), for a call that does little but wait for RocksDB's background
// work. It owns what it uses, since it may be left behind.
template <typename Call>
Status AwaitWriter(StoreState* state, Call call) {
  if (state == nullptr) return EmptyHandle();
  if (!state->guard->usable()) return state->guard->Refusal();
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  const auto with_pass = [call = std::move(call)](StoreState& store) {
    return WithPass(store, [&] { return AsWriter(store, call); });
  };
  Writer* const writer = state->writer();
  return writer ? writer->RunAside(with_pass)
                : state->guard->Run([&] { return with_pass(*state); });
}

// GetCounter(), by way of a Get().
Result<int64_t> ReadCounter(const TableState* table,
                            const std::function<Result<std::string>()>& get);

}  // namespace warmstone::internal
