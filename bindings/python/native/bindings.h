// The module warmstone._native follows the C++ API closely. _native.pyi lists it, and the package
// around it makes it Python's.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "bindings/python/native/gil.h"
#include "bindings/python/native/shared_transaction.h"
#include "warmstone/store.h"

namespace warmstone::python {

// Where a long call and the thread that watches it meet.
struct Progress {
  ProgressFunction Function() {
    return [this](uint64_t done, uint64_t total) {
      total_bytes = total;
      done_bytes = done;
      return !cancelled;
    };
  }

  std::atomic<uint64_t> done_bytes = 0;
  std::atomic<uint64_t> total_bytes = 0;
  std::atomic<bool> cancelled = false;
};

// Reads of a table as it is now, or as a snapshot has it. It changes only under the GIL.
struct Reader {
  ReadOptions Options() const {
    if (!snapshot) throw Status(StatusCode::kClosed, "the snapshot has been closed");
    return {*snapshot};
  }

  std::optional<Snapshot> snapshot{std::in_place};
};

inline WriteOptions WriteOptionsFor(bool durable) {
  return {durable ? Durability::kDurable : Durability::kBuffered};
}

void BindReads(nb::module_& module, nb::class_<SharedTransaction>& transaction);
void BindWrites(nb::module_& module, nb::class_<SharedTransaction>& transaction);
void BindTable(nb::module_& module);
void BindStore(nb::module_& module);

}  // namespace warmstone::python
