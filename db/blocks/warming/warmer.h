// Carries the heat of cached blocks over to the table files that compaction and flush write. It
// takes both parts: the listener knows the files, and the collector sees their keys.
#pragma once

#include <memory>

namespace rocksdb {
class Comparator;
class EventListener;
class FileSystem;
class TablePropertiesCollectorFactory;
}  // namespace rocksdb

namespace warmstone {

struct BlockContext;

// `disk` is what the files live on, beneath flash.
std::shared_ptr<rocksdb::EventListener> NewWarmingListener(
    std::shared_ptr<BlockContext> context, std::shared_ptr<rocksdb::FileSystem> disk, bool direct);

// It adds no property to a file. `comparator` must outlive the column family.
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewWarmingCollectorFactory(
    const rocksdb::Comparator* comparator);

}  // namespace warmstone
