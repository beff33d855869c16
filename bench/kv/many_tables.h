// Spreads the keys of the key-value steps over several tables, by their hashes.
#pragma once

#include <cstddef>
#include <memory>

#include "bench/engines/kv_engine.h"

namespace warmstone {

// The default table is the first of `count`.
Status ProvideTables(KvEngine& engine, size_t count);
// A seek stays in its key's table, a walk in the first, and a batch is written table by table.
std::unique_ptr<KvConnection> ConnectToTables(KvEngine& engine, size_t count,
                                              const WriteOptions& options);

}  // namespace warmstone
