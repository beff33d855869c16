// Gets back the space of deleted ranges. RocksDB compacts by the sizes of files, and a range delete
// is tiny however much it hides, so by itself it would leave that until enough else is written.
//
// A table file whose range deletes hide more than its own size is marked for compaction, as are the
// files that inherit them, until they meet the rows. The marks are in the MANIFEST, and outlast a
// restart. A write buffer that hides much is flushed early, to become such a file.
#pragma once

#include <rocksdb/options.h>
#include <rocksdb/write_batch.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "db/store/core/catalog.h"
#include "util/threads.h"

namespace warmstone::internal {

class Writer;

// Its thread starts with the first range delete. Safe from many threads.
class Reclaimer {
 public:
  // Has the files marked. `catalog` outlives the database that is opened with `options`.
  static void Install(const Catalog& catalog, rocksdb::Options& options);

  explicit Reclaimer(Writer& store) : store_(store) {}

  // Once `batch` has been written. It does no I/O.
  void NoteRangeDeletes(const rocksdb::WriteBatch& batch);
  // For good, before the database closes.
  void Stop();

 private:
  class Lister;
  struct DeletedRange {
    uint32_t table_id = 0;
    std::string begin;
    std::string end;
  };

  bool IsWorthAFlush(uint32_t table_id, uint64_t hidden_bytes) const;
  Status Work();

  Writer& store_;
  Mutex mutex_;
  std::vector<DeletedRange> queue_ GUARDED_BY(mutex_);
  size_t queued_bytes_ GUARDED_BY(mutex_) = 0;
  bool has_thread_ GUARDED_BY(mutex_) = false;
  bool stopped_ GUARDED_BY(mutex_) = false;

  // These two are the thread's.
  std::map<uint32_t, uint64_t> hidden_bytes_;  // By table, since the last early flush.
  TimePoint next_flush_;
  BackgroundTask background_;
};

}  // namespace warmstone::internal
