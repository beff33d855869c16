#include "db/store/backup/frozen_store.h"
#include "db/store/backup/inventory.h"
#include "db/store/backup/restore.h"
#include "test/db/placement/rig.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

struct BackupRig : PlacementRig {
  BackupRig() { options.wal_directory = far; }
  Status Restore(const std::string& to, bool keep_placement = true) const {
    return RestoreStore(backup, to, {keep_placement}, environment.file_system);
  }

  const std::string backup = root + "/backup";
  const std::string restored = root + "/restored";
};

TEST_CASE_METHOD(BackupRig, "a backup outlives the store and its placed directories") {
  options.flash.devices = {{path + "/flash", 8 * kMiB}};
  Start(near);
  REQUIRE_OK(orders.SetPolicy(CachePolicy::kKeep));
  REQUIRE_OK(orders.Put("unlogged", rows["unlogged"] = "too", kUnloggedWrite));
  REQUIRE_OK(store->Backup(backup));
  REQUIRE_OK(orders.Put("too", "late"));
  Close();
  for (const std::string& directory : {path, near, far}) fs::remove_all(directory);
  CheckNoOrphans(backup, {});
  CHECK_FALSE(fs::exists(backup + "/flash"));
  const Rows files = FilesOf(backup);
  CheckRows(Unwrap(Store::Open(backup, FollowerOptions())));

  const bool keep_placement = GENERATE(true, false);
  REQUIRE_OK(Store::Restore(backup, restored, {keep_placement}));
  CHECK(CountFiles(near, ".sst") == (keep_placement ? 4 : 0));
  const Store again = Unwrap(OpenStore(restored, {}, environment));
  CheckRows(again);
  const Table table = Unwrap(again.OpenTable("orders"));
  CHECK(table.policy() == CachePolicy::kKeep);
  CHECK(table.directory() == (keep_placement ? near : ""));
  CHECK((CountFiles(far, ".log") > 0) == keep_placement);
  CHECK(FilesOf(backup) == files);
}

TEST_CASE_METHOD(BackupRig, "a backup and what is restored from it leave the original alone") {
  if (GENERATE(false, true)) {
    options.wal_directory.clear();
    options.rocksdb_options += ";wal_dir=" + root + "/wal";
  }
  Start(near);
  REQUIRE_OK(store->Backup(backup));
  REQUIRE_OK(Restore(restored));
  Write();
  Store other = Unwrap(OpenStore(restored, {}, environment));
  REQUIRE_OK(Unwrap(other.OpenTable("orders")).DeleteRange("0", "9"));
  REQUIRE_OK(other.Compact());
  REQUIRE_OK(other.Close());
  CHECK_CONTAINS(MessageOf(Store::Open(backup)), "is a backup");
  for (const std::string& directory : {restored, backup}) {
    REQUIRE_OK(Store::Destroy(directory));
    CHECK_FALSE(fs::exists(directory));
  }
  Open();
  CheckRows(*store);
  CheckNoOrphans(path, {near, far});
}

TEST_CASE_METHOD(BackupRig, "a follower backs up the writer's store as it is now") {
  if (GENERATE(false, true)) {
    options.wal_directory.clear();
    options.rocksdb_options += ";wal_dir=" + root + "/wal";
  }
  Start(near);
  Store follower = Unwrap(Store::Open(path, FollowerOptions(options)));
  WriteFile();
  Write();
  WriteWholeFile(path + "/900000.sst", "as a compaction has begun it");
  REQUIRE_OK(follower.Backup(backup));
  CHECK_FALSE(fs::exists(backup + "/900000.sst"));
  const int placed_files = CountFiles(near, ".sst");
  REQUIRE_OK(Restore(restored));
  CHECK(CountFiles(near, ".sst") == 2 * placed_files);
  CheckRows(Unwrap(OpenStore(restored, {}, environment)));
}

TEST_CASE_METHOD(BackupRig, "frozen files outlast their deletion, and do not grow") {
  Start(near);
  const Directory home(*rocksdb::FileSystem::Default(), path);
  const auto frozen = NewFrozenFileSystem(home, Unwrap(FreezeFiles(home, home)));
  REQUIRE_OK(orders.DeleteRange("0", "9"));
  REQUIRE_OK(store->Compact());
  CheckRows(Unwrap(OpenStore(path, FollowerOptions(), {.file_system = frozen})));
}

TEST_CASE_METHOD(BackupRig, "flash serves a restored store nothing that is newer") {
  options.flash = WithFlash(root + "/flash").flash;
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks, FlashMode::kVictim);
  Start("");
  CheckRows(*store);
  REQUIRE_OK(store->Backup(backup));
  const Rows old_rows = rows;
  const int old_writes = writes;
  const bool flush = GENERATE(false, true);
  Write();
  if (flush) WriteFile();
  for (int pass = 0; pass < 3; ++pass) CheckRows(*store);
  Close();
  REQUIRE_OK(Store::Destroy(path));
  REQUIRE_OK(Restore(path));
  rows = old_rows;
  writes = old_writes;
  Open();
  CheckRows(*store);
  // File and sequence numbers now repeat, with other values.
  writes += 30;
  WriteFile();
  Open();
  CheckRows(*store);
}

TEST_CASE_METHOD(BackupRig, "backing up and restoring overwrite nothing") {
  Start(near);
  REQUIRE_OK(store->Backup(backup));
  fs::create_directory(root + "/mine");
  WriteWholeFile(root + "/mine/LOG", "precious");
  WriteWholeFile(backup + "/WARMSTONE.tar.gz", "precious");
  REQUIRE_OK(Store::Destroy(backup));
  CHECK(fs::remove(backup + "/WARMSTONE.tar.gz"));
  REQUIRE_OK(store->Backup(backup));
  const Rows files = FilesOf(backup);
  for (const std::string& used : {path, backup, near, root, root + "/mine"}) {
    CHECK(CodeOf(store->Backup(used)) == StatusCode::kAlreadyExists);
    CHECK(CodeOf(Restore(used)) == StatusCode::kAlreadyExists);
  }
  CHECK(FilesOf(backup) == files);
  CHECK(CodeOf(store->Backup("")) == StatusCode::kInvalidArgument);
  CHECK(Store::Restore(path, restored).not_found());
  CHECK(Store::Restore(root + "/nothing", restored).not_found());
  CHECK_FALSE(fs::exists(restored));
  CheckRows(*store);
}

TEST_CASE_METHOD(BackupRig, "any damage to a backup fails the restore, which leaves nothing") {
  Start(near);
  REQUIRE_OK(store->Backup(backup));
  for (const auto& [name, contents] : FilesOf(backup)) {
    if (contents.empty()) continue;
    INFO(name);
    std::string flipped = contents;
    flipped[flipped.size() / 2] ^= 1;
    for (const std::string& damaged : {flipped, contents.substr(0, contents.size() - 1)}) {
      WriteWholeFile(backup + "/" + name, damaged);
      const Status status = Restore(restored);
      CHECK(status.code() == StatusCode::kCorruption);
      CHECK_CONTAINS(status.message(), name == kInventoryFile ? backup : name);
    }
    fs::remove(backup + "/" + name);
    CHECK_FALSE(Restore(restored).ok());
    REQUIRE_FALSE(fs::exists(restored));
    WriteWholeFile(backup + "/" + name, contents);
  }
  CheckNoOrphans(path, {near, far});
  CHECK_OK(Restore(restored));
}

TEST_CASE_METHOD(BackupRig, "a damaged table file is neither backed up nor moved") {
  Start("");
  Close();
  for (auto [name, contents] : FilesOf(path, ".sst")) {
    contents[10] ^= 1;
    WriteWholeFile(path + "/" + name, contents);
  }
  Open();
  for (const Status& status : {store->Backup(backup), orders.MoveTo(near)}) {
    CHECK(status.code() == StatusCode::kCorruption);
    CHECK_CONTAINS(status.message(), path);
  }
  CHECK_FALSE(fs::exists(backup));
  CHECK(fs::is_empty(near));
}

TEST_CASE("an inventory is read strictly") {
  const BackedUpFile current{"CURRENT", 16, 9};
  const std::string text = FormatInventory({{"000012.sst", 5, 7, "/a b"}, current});
  CHECK(text.starts_with("warmstone backup 2\nfile 000012.sst 5 7 /a%20b\nfile CURRENT 16 9\n"));
  CHECK(FormatInventory(Unwrap(ParseInventory(text))) == text);
  for (size_t at = 0; at < text.size(); ++at) {
    CHECK(CodeOf(ParseInventory(text.substr(0, at))) == StatusCode::kCorruption);
    CHECK(CodeOf(ParseInventory(std::string(text).erase(at, 1))) == StatusCode::kCorruption);
  }
  for (const char* const name : {"../000012.sst", "LOCK", "CURRENT", ""}) {
    CHECK_FALSE(ParseInventory(FormatInventory({{name}, current})).ok());
  }
  CHECK(CodeOf(ParseInventory("warmstone backup 3\n")) == StatusCode::kNotSupported);
}

}  // namespace
}  // namespace warmstone
