// Counters, which are RocksDB's merges of 64-bit integers.
#pragma once

#include <rocksdb/merge_operator.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace warmstone {

inline constexpr size_t kCounterBytes = sizeof(int64_t);

// It has the name and the results of RocksDB's "uint64add", so stock tools read the table. Unlike
// that, it adds in one pass, and raises ReadContext::longest_merge.
std::shared_ptr<rocksdb::MergeOperator> NewCounterOperator();

}  // namespace warmstone
