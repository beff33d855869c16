#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "bench/run/runner.h"
#include "bench/schema/dataset.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {

// A store with one dataset loaded, whose commits skip the sync.
struct OltpRig {
  OltpRig(const Dataset& wanted, const DatasetSize& size,
          std::vector<LoadPart> (*parts)(const DatasetSize&)) {
    Workload load = Unwrap(NewLoad(store, wanted, size, parts(size)));
    REQUIRE_OK(RunLoad(load, wanted));
    dataset = Unwrap(OpenDataset(store, wanted, Durability::kBuffered));
  }

  SchemaDatabase& database() const { return *dataset.database; }

  static Measurement RunFor(Workload& workload, uint64_t ops) {
    workload.limits = {.total_ops = ops};
    return Unwrap(Run(workload, {.measure_latency = true}));
  }

  ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db", {.compression = Compression::kNone}));
  LoadedDataset dataset;
};

}  // namespace warmstone
