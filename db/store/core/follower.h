// Keeps a read-only store at a true moment of the writer's history.
//
// RocksDB's own catching up is sound only while the writer merely appends to its log. After a
// flush, a secondary may keep old rows in a memtable that hides the newer table file, or skip a
// log that was deleted under it; and it never learns of a new column family. So we catch up in
// place while the MANIFEST stands still, and otherwise open a fresh secondary.
#pragma once

#include <memory>
#include <string>

#include "db/store/core/database.h"
#include "db/store/integrity/surveyed_files.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

namespace internal {
class StoreState;
}  // namespace internal

// Safe from many threads.
class Follower {
 public:
  Follower(internal::StoreState& store, const std::shared_ptr<rocksdb::FileSystem>& disk);

  // For its database. It keeps back the files, and the parts of them, that RocksDB would misread.
  std::shared_ptr<rocksdb::FileSystem> file_system() const { return files_; }

  // Brings the store's catalog up to date. The first call opens the database.
  Status CatchUp();
  // The database as it is now. It does not change while the result is held.
  std::shared_ptr<const Database> Freeze();

 private:
  struct View {
    std::string manifest_stamp;
    Survey survey;
    Database database;
  };

  bool ManifestStandsStill() const;
  Result<View> TryToOpen() const;
  Result<View> Open() const;
  bool CatchUpInPlace();
  Status Advance();

  internal::StoreState& store_;
  const std::shared_ptr<SurveyedFiles> files_;
  Mutex mutex_;
  std::shared_ptr<View> view_;
};

}  // namespace warmstone
