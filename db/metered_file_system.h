#pragma once

#include <memory>

#include "util/counter.h"
#include "warmstone/statistics.h"

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

struct DiskCounters {
  DiskStatistics Sum() const {
    return {.reads = reads.Sum(),
            .writes = writes.Sum(),
            .bytes_read = bytes_read.Sum(),
            .bytes_written = bytes_written.Sum()};
  }

  Counter reads;
  Counter writes;
  Counter bytes_read;
  Counter bytes_written;
};

// Counts the random reads of `base` and its appends, and changes nothing else. Reads also count in
// ThisThreadReads(). Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewMeteredFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<DiskCounters> counters);

}  // namespace warmstone
