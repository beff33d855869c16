// Reports on a run that is under way.
#pragma once

#include <string>

#include "bench/run/runner.h"
#include "util/clock.h"
#include "warmstone/store.h"

namespace warmstone {

// A line on the terminal that keeps up with the run.
Watcher ProgressWatcher(std::string activity);

// db_bench's rates on the standard error, followed by RocksDB's statistics unless `store` is null.
Watcher IntervalWatcher(Duration period, bool emulated, const Store* store);

// Replaces the file at `path` with db_bench's CSV of the operations in each period.
Result<Watcher> CsvWatcher(Duration period, const std::string& path);

}  // namespace warmstone
