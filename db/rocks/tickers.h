#pragma once

#include <rocksdb/statistics.h>

#include <memory>

namespace warmstone {

// Keeps the few of RocksDB's tickers that a store reads. RocksDB's own object would raise a dozen
// counters for every Get, and ask for the processor's number each time.
std::shared_ptr<rocksdb::Statistics> NewStoreTickers();

}  // namespace warmstone
