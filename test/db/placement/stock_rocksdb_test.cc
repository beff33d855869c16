// RocksDB's own ways with a database, on one that has placed files.

#include <rocksdb/db.h>
#include <rocksdb/utilities/backup_engine.h>
#include <rocksdb/utilities/checkpoint.h>

#include "db/rocks/status.h"
#include "db/store/core/open_database.h"
#include "test/db/placement/rig.h"
#include "test/support/run_program.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

struct StockRig : PlacementRig {
  StockRig() {
    options.wal_directory = far;
    Start(near);
    Close();
  }

  Database OpenStock() const {
    rocksdb::Options stock;
    stock.disable_auto_compactions = true;
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    Database database{Unwrap(OpenRocksDb(OpenAs::kPrimary, stock, path,
                                         {{"default", stock}, {"orders", stock}}, handles)),
                      {}};
    for (auto* handle : handles) database.families.push_back(OwnFamily(database.db, handle));
    return database;
  }
};

TEST_CASE_METHOD(StockRig, "ldb reads a placed table, and the placed log") {
  const std::string version = rocksdb::GetRocksVersionAsString();
  if (RunProgram({"ldb", "--version"}).out.find(" " + version) == std::string::npos) {
    WARN("skipped: there is no ldb of RocksDB " << version << " on PATH");
    return;
  }
  for (const std::string key : {"0", "1"}) {
    CHECK(RunProgram({"ldb", "--db=" + path, "--column_family=orders", "get", key}).out ==
          rows[key] + "\n");
  }
}

TEST_CASE_METHOD(StockRig, "what stock RocksDB compacts goes back to its directory") {
  REQUIRE_OK(CompactDatabase(OpenStock()));
  CHECK(CountFiles(path, ".sst") == 2);
  CHECK(CountFiles(near, ".sst") == 4);
  Open();
  CheckRows(*store);
  CHECK(CountFiles(path, ".sst") == 1);
  CHECK(CountFiles(near, ".sst") == 1);
  CheckNoOrphans(path, {near, far});
}

TEST_CASE_METHOD(StockRig, "RocksDB's backup engine takes placed files along") {
  rocksdb::BackupEngine* opened = nullptr;
  REQUIRE_OK(FromRocksDb(rocksdb::BackupEngine::Open(rocksdb::BackupEngineOptions(root + "/engine"),
                                                     rocksdb::Env::Default(), &opened)));
  const std::unique_ptr<rocksdb::BackupEngine> engine(opened);
  REQUIRE_OK(FromRocksDb(engine->CreateNewBackup(OpenStock().db.get())));
  REQUIRE_OK(Store::Destroy(path));
  REQUIRE_OK(FromRocksDb(engine->RestoreDBFromLatestBackup(path, path)));
  Open();
  CheckRows(*store);
}

TEST_CASE_METHOD(StockRig, "a checkpoint keeps its placed files while the store moves on") {
  const std::string checkpoint = root + "/checkpoint";
  {
    const Database database = OpenStock();
    rocksdb::Checkpoint* made = nullptr;
    REQUIRE_OK(FromRocksDb(rocksdb::Checkpoint::Create(database.db.get(), &made)));
    REQUIRE_OK(
        FromRocksDb(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(checkpoint)));
  }
  Open();
  const bool compact = GENERATE(false, true);
  REQUIRE_OK(compact ? store->Compact() : orders.MoveTo(far));
  REQUIRE_OK(orders.MoveTo(""));
  Open();
  CHECK(CountFiles(near, ".sst") == 4);
  CheckRows(Unwrap(Store::Open(checkpoint, FollowerOptions())));

  // A writer makes it stand alone, and then the store lets go.
  CheckRows(Unwrap(Store::Open(checkpoint)));
  CheckNoOrphans(checkpoint, {});
  Open();
  CheckRows(*store);
  CHECK(fs::is_empty(near));
}

}  // namespace
}  // namespace warmstone
