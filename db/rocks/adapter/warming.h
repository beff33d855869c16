// Connects the warming of blocks to RocksDB's flushes, compactions and column families.
#pragma once

#include <rocksdb/listener.h>
#include <rocksdb/metadata.h>
#include <rocksdb/options.h>

#include <functional>
#include <memory>

#include "db/blocks/warming/key_order.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "warmstone/operations.h"

namespace warmstone {

// These carry the heat of cached blocks over to the table files that compaction and flush write.
// It takes both: the listener knows the files, and the collector sees their keys, though it adds
// no property. `comparator` must outlive the column family.
std::shared_ptr<rocksdb::EventListener> NewWarmingListener(BlockLayer layer, bool direct);
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewWarmingCollectorFactory(
    const rocksdb::Comparator* comparator);

// A column family that may change, or go, while it is warmed. A failure of either function ends the
// warming with that status.
struct WarmedFamily {
  const rocksdb::Options& options;
  std::function<Status(rocksdb::ColumnFamilyMetaData&)> list_files;
  std::function<Status()> check_open;
  bool pages_indexes = false;  // Whatever `options` say.
};

// See Table::Warm().
Result<WarmResult> WarmRange(const BlockLayer& layer, const WarmedFamily& family,
                             const WarmOptions& options);

// kNotSupported, for flash of that mode, or for none at all, that has no BlockLayer.
Status CannotWarm(const FlashCache* flash);

// `comparator` must outlive it.
std::unique_ptr<KeyOrder> NewKeyOrder(const rocksdb::Comparator& comparator);

}  // namespace warmstone
