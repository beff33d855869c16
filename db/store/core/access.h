#pragma once

#include <memory>
#include <utility>

#include "warmstone/store.h"

namespace warmstone::internal {

// Reaches the state behind the public classes.
struct Access {
  template <typename Handle>
  static auto& StateOf(Handle& handle) {
    return handle.state_;
  }

  // For a Table or a Snapshot.
  template <typename Handle, typename State>
  static Handle Share(std::shared_ptr<State> state) {
    Handle handle;
    handle.state_ = std::move(state);
    return handle;
  }

  // For a Store, a Cursor, a BulkLoad or a Transaction.
  template <typename Handle, typename Pointer>
  static Handle Make(Pointer state) {
    return Handle(std::move(state));
  }
};

}  // namespace warmstone::internal
