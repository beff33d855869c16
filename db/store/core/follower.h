// A read-only store, which stands at a true moment of the writer's history.
//
// RocksDB's own catching up is sound only while the writer merely appends to its log. After a
// flush, a secondary may keep old rows in a memtable that hides the newer table file, or skip a
// log that was deleted under it; and it never learns of a new column family. So we catch up in
// place while the MANIFEST stands still, and otherwise open a fresh secondary.
//
// A secondary cannot be trusted with blob files. It shows an old state of a table once one has been
// deleted, and in 7.8 it reads freed memory for each of their values. So those databases are opened
// read-only instead, and anew at every change.
#pragma once

#include <memory>
#include <string>

#include "db/store/core/store_state.h"
#include "db/store/integrity/surveyed_files.h"

namespace warmstone::internal {

class Follower final : public StoreState {
 public:
  using StoreState::StoreState;

  // The first call opens the database.
  Status CatchUp() override;
  Moment Freeze() override;

 private:
  struct View {
    std::string manifest_stamp;
    uint64_t logged_bytes = 0;  // When it was opened.
    Survey survey;
    TableSettings settings;
    Database database;
  };

  Status OpenDatabase(DirectoryKind found, const Options& options,
                      const StoreEnvironment& environment) override;
  Status CloseDatabase() override;
  void AfterDatabaseCloses() override { surveyed_files_.reset(); }
  void Unlock() override { watch_.reset(); }

  bool ManifestStandsStill() const REQUIRES(mutex_);
  Result<View> TryToOpenView() const;
  Result<View> OpenView() const;
  bool CatchUpInPlace() REQUIRES(mutex_);
  Status Advance() REQUIRES(mutex_);

  std::shared_ptr<const Descriptor> watch_;  // Of the directory, in place of a lock.
  std::shared_ptr<SurveyedFiles> surveyed_files_;
  Mutex mutex_;
  std::shared_ptr<View> view_ GUARDED_BY(mutex_);
};

}  // namespace warmstone::internal
