// Gets back the space of deleted ranges. RocksDB compacts by the sizes of files, and a range delete
// is tiny however much it hides, so by itself it would leave that until enough else is written.
//
// A table file whose range deletes hide more than its own size is marked for compaction, as are the
// files that inherit them, until they meet the rows. The marks are in the MANIFEST, and outlast a
// restart. So is one that deletes many large values. A write buffer that hides much is flushed
// early, to become such a file.
//
// It also runs the other compactions that RocksDB would not: of blob files with much garbage, of
// expired rows, and of small table files once the store has more files than it keeps open.
#pragma once

#include <rocksdb/options.h>
#include <rocksdb/write_batch.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/store/core/blob_collection.h"
#include "db/store/core/catalog.h"
#include "db/store/core/expiry_collection.h"
#include "util/threads.h"

namespace warmstone::internal {

class Writer;

// Its thread starts when it first has work. Safe from many threads.
class Reclaimer {
 public:
  explicit Reclaimer(Writer& store) : store_(store) {}

  // Has the files marked. This outlives the database that is opened with `options`.
  void Install(rocksdb::Options& options);
  // Once that is open.
  void Start();
  // Once `batch` has been written. It does no I/O.
  void NoteRangeDeletes(const rocksdb::WriteBatch& batch);
  // Once a table with expiry has been created.
  void NoteExpiry();
  // For good, before the database closes.
  void Stop();

 private:
  class Lister;
  class CompactionListener;
  struct DeletedRange {
    uint32_t table_id = 0;
    std::string begin;
    std::string end;
  };

  void NoteGarbage(uint32_t table_id);
  void NoteSmallFiles(uint32_t table_id);
  void StartThread() REQUIRES(mutex_);
  // Each makes one step, and returns whether there may be more.
  Result<bool> CollectBlobs();
  Result<bool> CollectExpiredRows();
  Result<bool> MergeFiles();
  bool IsWorthAFlush(uint32_t table_id, uint64_t hidden_bytes) const;
  Status FlushRangeDeletes();
  Status FlushEarly();
  Result<bool> Work();

  Writer& store_;
  Mutex mutex_;
  std::vector<DeletedRange> queue_ GUARDED_BY(mutex_);
  size_t queued_bytes_ GUARDED_BY(mutex_) = 0;
  std::set<uint32_t> tables_with_garbage_ GUARDED_BY(mutex_);
  std::set<uint32_t> tables_with_small_files_ GUARDED_BY(mutex_);
  bool started_ GUARDED_BY(mutex_) = false;
  bool has_thread_ GUARDED_BY(mutex_) = false;
  bool stopped_ GUARDED_BY(mutex_) = false;
  std::atomic<bool> cancels_step_ = false;

  // These are the thread's.
  std::vector<uint32_t> tables_to_merge_;
  std::optional<BlobCollection> collection_;
  std::map<uint32_t, uint64_t> hidden_bytes_;  // By table, since the last early flush.
  std::map<uint32_t, ExpiryCollection> expiry_collections_;  // By table.
  TimePoint next_flush_;
  BackgroundTask background_;
};

}  // namespace warmstone::internal
