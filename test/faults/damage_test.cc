// What the sweep does not reach: logs, databases that others wrote, and repairs.

#include <rocksdb/file_system.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "db/store/core/store_environment.h"
#include "db/store/integrity/log_format.h"
#include "db/store/integrity/sync_marks.h"
#include "db/store/repair/repair.h"
#include "test/faults/specimen.h"
#include "test/support/copy_directory.h"
#include "test/support/failing_disk.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using Kind = Damage::Kind;

std::string NumberedKey(int index) { return "key" + std::to_string(10000 + index); }

struct DamageRig {
  static Rows PutRows(Store& store, int first, int count, const WriteOptions& how = kDurableWrite) {
    Rows rows;
    for (int i = first; i < first + count; ++i) {
      REQUIRE_OK(store.Put(NumberedKey(i), rows[NumberedKey(i)] = std::string(100, 'v'), how));
    }
    return rows;
  }

  // Leaves in `db` what a kill would.
  void Kill() const { ReplaceWithCopy(db, running); }

  // As stock RocksDB and the first release leave it.
  void RemoveMarks() const { Damage{std::string(kSyncMarksFile)}.Do(db); }

  std::string Newest(const std::string& ending) const {
    return FilesOf(db, ending).rbegin()->first;
  }
  std::string ManifestName() const {
    const std::string current = ReadWholeFile(db + "/CURRENT");
    return current.substr(0, current.size() - 1);
  }

  void CheckRefused(const std::string& file) const {
    const Rows files = FilesOf(db);
    for (const bool read_only : {true, false}) {
      const Result<Store> store = Store::Open(db, {.read_only = read_only});
      CHECK(CodeOf(store) == StatusCode::kCorruption);
      CHECK_CONTAINS(MessageOf(store), file);
    }
    CHECK(FilesOf(db) == files);
  }

  Rows RowsAfterOpening() const { return RowsOf(Unwrap(Store::Open(db)).NewCursor()); }

  const ScratchDirectory scratch;
  const std::string db = scratch / "db";
  const std::string running = scratch / "running";
  const Options quiet{.record_workload = false};
};

TEST_CASE("a mark never falls within a fragment, however the appends do") {
  std::mt19937_64 random(TestSeed());
  std::string file;
  std::vector<std::string> records;
  for (int i = 0; i < 300; ++i) {
    const size_t to_block_end = 32768 - file.size() % 32768;
    const size_t near_end = to_block_end - std::min<size_t>(to_block_end, random() % 16);
    AppendLogRecord(file, records.emplace_back(i % 3 == 0 ? near_end : random() % 50000, 'r'));
  }
  const ScratchDirectory scratch;
  const Directory directory(*rocksdb::FileSystem::Default(), scratch.path());
  FragmentCounter counter;
  LogScan scan("000001.log", SIZE_MAX);
  std::vector<std::string> read;
  for (size_t size = 0; size < file.size();) {
    const std::string_view piece = std::string_view(file).substr(size, 1 << (random() % 18));
    counter.Append(piece);
    size += piece.size();
    std::ofstream(scratch / scan.name(), std::ios::app) << piece;
    REQUIRE_OK(
        scan.Continue(directory, [&](std::string_view record) { read.emplace_back(record); }));
    REQUIRE(scan.sound_bytes() == counter.whole_bytes());
    REQUIRE(scan.ending() != LogScan::Ending::kDamaged);
  }
  CHECK((read == records));
}

TEST_CASE_METHOD(DamageRig, "a closed store needs no log, and opening it piles none up") {
  Rows rows;
  {
    Store store = Unwrap(Store::Open(db));
    rows = PutRows(store, 0, 100, {});
  }
  for (int i = 0; i < 10; ++i) REQUIRE_OK(Store::Open(db));
  CHECK(FilesOf(db, ".log").size() <= 2);
  for (const auto& [name, contents] : FilesOf(db, ".log")) Damage{name}.Do(db);
  CHECK(Unwrap(Store::CheckDirectory(db)).sound());
  CHECK(RowsAfterOpening() == rows);
}

// Counts the syncs of the files that a store writes.
class SyncCountingDisk final : public rocksdb::FileSystemWrapper {
 public:
  SyncCountingDisk() : FileSystemWrapper(Default()) {}
  const char* Name() const override { return "SyncCountingDisk"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    *file = std::make_unique<Counted<rocksdb::FSWritableFileOwnerWrapper>>(std::move(*file), syncs);
    return status;
  }
  rocksdb::IOStatus NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewRandomRWFile(path, options, file, debug);
    *file = std::make_unique<Counted<rocksdb::FSRandomRWFileOwnerWrapper>>(std::move(*file), syncs);
    return status;
  }

  std::atomic<int> syncs = 0;

 private:
  template <typename Wrapper>
  struct Counted final : Wrapper {
    Counted(auto file, std::atomic<int>& total) : Wrapper(std::move(file)), syncs(total) {}
    rocksdb::IOStatus Sync(const rocksdb::IOOptions& /*options*/,
                           rocksdb::IODebugContext* /*debug*/) override {
      ++syncs;
      return rocksdb::IOStatus::OK();
    }
    std::atomic<int>& syncs;
  };
};

TEST_CASE_METHOD(DamageRig, "a durable write costs one sync, and its log may not lose a byte") {
  const auto disk = std::make_shared<SyncCountingDisk>();
  Store store = Unwrap(OpenStore(running, quiet, {disk}));
  disk->syncs = 0;
  PutRows(store, 0, 100);
  CHECK(disk->syncs == 100);
  Kill();
  const std::string log = Newest(".log");
  const uint64_t bytes = FilesOf(db).at(log).size();
  GENERATE_COPY(Damage{log, Kind::kCut, bytes - 1}, Damage{log, Kind::kCut, bytes / 100 * 99},
                Damage{log, Kind::kFlip, bytes - 1}, Damage{log})
      .Do(db);
  CheckRefused(log);
}

TEST_CASE_METHOD(DamageRig, "whatever an unsynced tail holds, the store opens and says so") {
  Store store = Unwrap(Store::Open(running, quiet));
  const Rows durable = PutRows(store, 0, 10);
  const uint64_t synced_bytes = FilesOf(running, ".log").rbegin()->second.size();
  PutRows(store, 10, 1000, {});
  Kill();
  const std::string log = Newest(".log");
  Damage{log, GENERATE(Kind::kFlip, Kind::kCut, Kind::kZeros), synced_bytes + 3}.Do(db);
  std::ofstream(db + "/" + ManifestName(), std::ios::app) << std::string(40, '\1');
  CHECK(Unwrap(Store::CheckDirectory(db)).sound());
  CHECK(RowsOf(Unwrap(Store::Open(db, FollowerOptions())).NewCursor()) == durable);
  std::string said;
  const auto log_line = [&](LogLevel /*level*/, std::string_view line) { said += line; };
  CHECK(RowsOf(Unwrap(Store::Open(db, {.log = log_line})).NewCursor()) == durable);
  CHECK_CONTAINS(said, log + " is torn");
}

TEST_CASE_METHOD(DamageRig, "without marks, the look of a log tells damage from a tear") {
  Store store = Unwrap(Store::Open(running, quiet));
  Rows rows = PutRows(store, 0, 100, {});
  Kill();
  RemoveMarks();
  const std::string log = Newest(".log");
  const std::string contents = FilesOf(db).at(log);
  const uint64_t record_bytes = contents.size() / 100;

  SECTION("each bit of a record's header, and its end") {
    for (const uint64_t start : {50 * record_bytes, 99 * record_bytes}) {
      for (int bit = 0; bit < 8 * 8; ++bit) {
        CAPTURE(start, bit);
        const Damage flip{log, Kind::kFlip, start + (bit < 7 * 8 ? bit / 8 : record_bytes - 1),
                          bit % 8};
        flip.Do(db);
        CheckRefused(log);
        flip.Do(db);
      }
    }
  }
  SECTION("a tear") {
    const std::string zeros(GENERATE(0, 50, 100000), '\0');
    WriteWholeFile(db + "/" + log, contents.substr(0, contents.size() - 20) + zeros);
    rows.erase(NumberedKey(99));
    CHECK(RowsAfterOpening() == rows);
  }
}

// One table is flushed and one is not, so two logs are needed, and the older holds halves of
// batches.
TEST_CASE_METHOD(DamageRig, "an older log that is cut is refused, and repaired to a prefix") {
  Options options = quiet;
  options.write_buffer_bytes = 64 * kKiB;
  options.rocksdb_options = "atomic_flush=false;max_total_wal_size=1000000000";
  Store store = Unwrap(Store::Open(running, options));
  const Table small = Unwrap(store.CreateTable("small"));
  for (int i = 0; i < 100; ++i) {
    Batch batch;
    batch.Put(NumberedKey(i), std::string(1000, 'v'));
    batch.Put(small, NumberedKey(i), "v");
    REQUIRE_OK(store.Write(batch, kDurableWrite));
  }
  while (Unwrap(store.GetRocksDbProperty("rocksdb.num-immutable-mem-table")) != "0") continue;
  Kill();
  if (GENERATE(false, true)) RemoveMarks();
  const Rows logs = FilesOf(db, ".log");
  REQUIRE(logs.size() == 2);
  Damage{logs.begin()->first, Kind::kCut, 10'500}.Do(db);
  CheckRefused(logs.begin()->first);

  const RepairResult result = Unwrap(Store::Repair(db));
  CHECK(result.losses.size() == 2);
  CHECK(FilesOf(result.kept_directory).at(logs.rbegin()->first) == logs.rbegin()->second);
  const Store repaired = Unwrap(Store::Open(db));
  const Rows rows = RowsOf(Unwrap(repaired.OpenTable("small")).NewCursor());
  REQUIRE(rows.size() == 10);
  CHECK(rows.rbegin()->first == NumberedKey(9));
}

TEST_CASE_METHOD(DamageRig, "without marks, a MANIFEST that has lost whole edits is refused") {
  Store store = Unwrap(Store::Open(running, quiet));
  Kill();
  const uint64_t first_bytes = FilesOf(db).at(ManifestName()).size();
  Rows rows;
  for (int round = 0; round < 2; ++round) {
    rows.merge(PutRows(store, 10 * round, 10));
    REQUIRE_OK(store.Flush());
  }
  REQUIRE_OK(store.Close());
  Kill();
  RemoveMarks();
  Damage{ManifestName(), Kind::kCut, first_bytes}.Do(db);
  CheckRefused(ManifestName());
  REQUIRE_OK(Store::Repair(db));
  CHECK(RowsAfterOpening() == rows);
}

TEST_CASE_METHOD(DamageRig, "what RocksDB's options do to its files is no damage") {
  Options options = quiet;
  options.rocksdb_options = GENERATE(
      "recycle_log_file_num=2", "wal_compression=kZSTD", "avoid_flush_during_recovery=true",
      "track_and_verify_wals_in_manifest=true", "max_manifest_file_size=1",
      "enable_blob_files=true;compaction_style=kCompactionStyleFIFO;"
      "compaction_options_fifo={max_table_files_size=4000}");
  CAPTURE(options.rocksdb_options);
  Store store = Unwrap(Store::Open(running, options));
  for (int round = 0; round < 6; ++round) {
    PutRows(store, 20 * round, 20 - round);
    REQUIRE_OK(store.Flush());
  }
  if (GENERATE(false, true)) PutRows(store, 200, 1);
  while (Unwrap(store.GetRocksDbProperty("rocksdb.compaction-pending")) != "0" ||
         Unwrap(store.GetRocksDbProperty("rocksdb.num-running-compactions")) != "0") {
    std::this_thread::yield();
  }
  Kill();
  if (GENERATE(false, true)) RemoveMarks();
  CHECK(Unwrap(Store::CheckDirectory(db)).sound());
  // FIFO compaction drops the oldest file when another comes.
  const bool drops = options.rocksdb_options.find("FIFO") != std::string::npos;
  const CursorOptions kept{.lower_bound = NumberedKey(drops ? 100 : 0)};
  CHECK(RowsOf(Unwrap(Store::Open(db, options)).NewCursor(kept)) == RowsOf(store.NewCursor(kept)));
}

TEST_CASE_METHOD(DamageRig, "a repair of a copy leaves the logs in the original's wal_dir") {
  Options options = quiet;
  options.rocksdb_options = "wal_dir=" + scratch / "logs";
  Store store = Unwrap(Store::Open(running, options));
  Rows rows = PutRows(store, 0, 10);
  Kill();
  REQUIRE_OK(store.Flush());
  rows.merge(PutRows(store, 10, 10));
  const Rows logs = FilesOf(scratch / "logs");
  CHECK(CodeOf(Store::Open(db, options)) == StatusCode::kBusy);
  CHECK(CodeOf(Store::Repair(db, options)) == StatusCode::kBusy);
  CHECK(FilesOf(scratch / "logs") == logs);
  REQUIRE_OK(store.Close());
  for (const auto& [name, contents] : FilesOf(scratch / "logs", ".log"))
    Damage{name}.Do(scratch / "logs");
  CHECK(RowsOf(Unwrap(Store::Open(running, options)).NewCursor()) == rows);
}

TEST_CASE_METHOD(DamageRig, "a follower reports damage that it meets as it catches up") {
  Store writer = Unwrap(Store::Open(db, quiet));
  const Rows rows = PutRows(writer, 0, 10);
  Store follower = Unwrap(Store::Open(db, FollowerOptions()));
  PutRows(writer, 10, 10);
  if (GENERATE(false, true)) REQUIRE_OK(writer.Flush());
  const std::string file = Newest(FilesOf(db, ".sst").empty() ? ".log" : ".sst");
  Damage{file, Kind::kFlip, FilesOf(db).at(file).size() - 1}.Do(db);
  const Status status = follower.CatchUp();
  CHECK(status.code() == StatusCode::kCorruption);
  CHECK_CONTAINS(status.message(), file);
  CHECK(RowsOf(follower.NewCursor()) == rows);
}

TEST_CASE_METHOD(DamageRig, "a repair gives up one block of a file, and nothing of a sound store") {
  Options options = quiet;
  options.block_bytes = kKiB;
  Store store = Unwrap(Store::Open(db, options));
  const Table table = GENERATE(false, true)
                          ? Unwrap(store.CreateTable("placed", {.directory = scratch / "ssd"}))
                          : store.default_table();
  for (int i = 0; i < 1000; ++i) REQUIRE_OK(table.Put(NumberedKey(i), std::string(100, 'v')));
  CHECK(CodeOf(Store::Repair(db)) == StatusCode::kBusy);
  REQUIRE_OK(store.Close());
  const Rows files = FilesOf(db);
  CHECK(Unwrap(Store::Repair(db)).losses.empty());
  CHECK(FilesOf(db) == files);

  Damage{Newest(".sst"), Kind::kFlip, 2000}.Do(db);
  const RepairResult result = Unwrap(Store::Repair(db, options));
  REQUIRE(result.losses.size() == 1);
  const Loss& loss = result.losses.front();
  CHECK(loss.table == table.name());
  CHECK(ReadWholeFile(result.kept_directory + "/REPORT") == DescribeLoss(loss) + "\n");
  store = Unwrap(Store::Open(db));
  CHECK(Unwrap(store.OpenTable(table.name())).directory() == table.directory());
  const Rows rows = RowsOf(Unwrap(store.OpenTable(table.name())).NewCursor());
  CHECK(rows.size() >= 990);
  for (int i = 0; i < 1000; ++i) {
    const std::string key = NumberedKey(i);
    REQUIRE(rows.contains(key) == (key <= *loss.first_key || key >= *loss.last_key));
  }
}

TEST_CASE_METHOD(DamageRig, "a repair gives up no placed file that may be sound") {
  {
    Store store = Unwrap(Store::Open(db));
    REQUIRE_OK(store.default_table().MoveTo(scratch / "ssd"));
    PutRows(store, 0, 10);
  }
  std::filesystem::rename(scratch / "ssd", scratch / "away");
  CHECK_CONTAINS(MessageOf(Store::Repair(db)), scratch / "ssd");
  std::filesystem::rename(scratch / "away", scratch / "ssd");
  {
    Store store = Unwrap(Store::Open(db));
    BulkLoad load = store.default_table().NewBulkLoad();
    REQUIRE_OK(load.Add("loaded", "row"));
    REQUIRE_OK(load.Commit());
  }
  const std::string copy = scratch / "copy";
  ReplaceWithCopy(copy, db);
  Damage{"CURRENT"}.Do(copy);
  CHECK(CodeOf(Store::Repair(copy)) == StatusCode::kBusy);

  const std::string link = db + "/" + Newest(".sst");
  const std::string placed = std::filesystem::read_symlink(link);
  std::filesystem::remove(link);
  CHECK_CONTAINS(MessageOf(Store::Repair(db)), placed);
  std::filesystem::create_symlink(placed, link);
  CHECK(RowsAfterOpening().size() == 11);
}

TEST_CASE_METHOD(DamageRig,
                 "only a file newer than the store makes it look like an outdated copy") {
  std::filesystem::path placed;
  {
    Store store = Unwrap(Store::Open(db, {.wal_directory = scratch / "ssd"}));
    PutRows(store, 0, 10);
    placed = std::filesystem::read_symlink(db + "/" + Newest(".log")).parent_path();
  }
  Damage{std::string(kGenerationFile)}.Do(db);
  const std::string ending = GENERATE("-0123456789abcdef.log", "-0123456789abcdef.sst");
  WriteWholeFile(placed / ("000900" + ending), "");
  CHECK_CONTAINS(MessageOf(Store::Repair(db)), "000900" + ending);
  std::filesystem::rename(placed / ("000900" + ending), placed / ("000002" + ending));
  CHECK(Unwrap(Store::Repair(db)).losses.size() == 1);
  CHECK(RowsAfterOpening().size() == 10);
}

TEST_CASE_METHOD(DamageRig, "a repair that fails at any call leaves nothing that reads wrongly") {
  const Specimen specimen(scratch, Specimen::Ending::kKilled);
  const uint64_t stride = 11;
  bool failed = true;
  for (int64_t call = static_cast<int64_t>(TestSeed() % stride); failed; call += stride) {
    CAPTURE(call);
    specimen.Reset();
    const std::string manifest = ManifestName();
    Damage{manifest, Kind::kFlip, FilesOf(db).at(manifest).size() - 1}.Do(db);
    const auto disk = std::make_shared<FailingDisk>(DiskFault::kWriteError);
    disk->Fail(call, kUntilLifted);
    static_cast<void>(RepairFiles(db, quiet, {disk}));
    failed = disk->has_failed();
    disk->Lift();
    if (!Store::Open(db, FollowerOptions()).ok()) REQUIRE_OK(RepairFiles(db, quiet, {disk}));
    const Store store = Unwrap(Store::Open(db, FollowerOptions()));
    const Rows& rows = specimen.rows().at("default");
    REQUIRE(RowsOf(store.NewCursor()) == rows);
    for (const auto& [key, value] : rows) REQUIRE(store.Get(key).value_or("") == value);
  }
}

}  // namespace
}  // namespace warmstone
