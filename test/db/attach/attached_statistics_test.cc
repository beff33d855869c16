#include <rocksdb/convenience.h>

#include <filesystem>

#include "db/metrics/saved_statistics.h"
#include "test/db/attach/rig.h"

namespace warmstone {
namespace {

TEST_CASE_METHOD(Rig, "an attached database saves statistics by column family") {
  const Way way = GENERATE(Way::kAttached, Way::kFileSystemByName, Way::kVictim);
  const rocksdb::Options options = WithFlash(way, PlainOptions());
  {
    const Db db = OpenDb(options, path);
    rocksdb::ColumnFamilyHandle* family = nullptr;
    REQUIRE_DONE(db->CreateColumnFamily(options, "orders", &family));
    Fill(*db, "unread");
    Fill(*db, "read", family);
    CheckRows(*db, "read", family);
    CheckRows(*db, "read", family);
    REQUIRE_DONE(db->SyncWAL());
    REQUIRE_DONE(db->DestroyColumnFamilyHandle(family));
  }
  const SavedStatistics saved = Unwrap(ReadSavedStatistics(path));
  const Statistics& all = saved.statistics;
  CHECK((saved.closed && all.attached));
  CHECK(all.disk.reads == disk->ReadDisk().reads);
  CHECK(all.waits.disk_read_nanoseconds > 0);
  CHECK(all.latencies.log_sync.count() > 0);
  CHECK(all.flash.hits > 0);
  REQUIRE(all.tables.size() == 2);
  const TableStatistics& orders = all.tables[1];
  CHECK(orders.name == "orders");
  CHECK(orders.disk_reads > 5 * all.tables[0].disk_reads);
  CHECK(all.flash_by_table == (way != Way::kVictim));
  CHECK(orders.flash_hits == (all.flash_by_table ? all.flash.hits : 0));
  uint64_t file_bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".sst") file_bytes += entry.file_size();
  }
  CHECK(all.tables[0].file_bytes + orders.file_bytes == file_bytes);

  // It lacks a column family.
  CHECK_FALSE(TryOpenDb(options, path).ok());
  CHECK(Unwrap(ReadSavedStatistics(path)).saved_unix_milliseconds == saved.saved_unix_milliseconds);
  REQUIRE_DONE(rocksdb::DestroyDB(path, options));
  CHECK_FALSE(std::filesystem::exists(path));
}

TEST_CASE_METHOD(Rig, "with record_workload=false, what the service saved stays") {
  Fill(*OpenDb(WithFlash(Way::kFileSystemByName, PlainOptions()), path), "service");
  const std::string saved = ReadWholeFile(path + "/" + kStatisticsFile);
  rocksdb::Options options = PlainOptions();
  const auto name_flash = [&](const std::string& value) {
    named_env.reset();
    rocksdb::ConfigOptions config;
    config.env = env.get();
    return rocksdb::Env::CreateFromUri(config, "", Uri() + ";record_workload=" + value,
                                       &options.env, &named_env);
  };
  CHECK_CONTAINS(name_flash("never").ToString(), "record_workload");
  REQUIRE_DONE(name_flash("false"));
  {
    const Db db = OpenDb(options, path);
    Fill(*db, "tool");
    const uint64_t cold_reads = DiskReadsOf([&] { CheckRows(*db, "tool"); });
    CHECK(DiskReadsOf([&] { CheckRows(*db, "tool"); }) < cold_reads / 2);
  }
  named_env.reset();

  const FlashTier quiet =
      Unwrap(FlashTier::Open(FlashAt(FlashMode::kAuto))).NewScope({.record_workload = false});
  options = PlainOptions();
  REQUIRE_OK(quiet.Attach(options));
  CheckRows(*OpenDb(options, path), "tool");
  CHECK(quiet.GetStatistics().flash.hits > 0);
  CHECK(!quiet.GetStatistics().timed);
  CHECK(Unwrap(quiet.Advise()).sampled_reads == 0);
  quiet.Close();
  CHECK((ReadWholeFile(path + "/" + kStatisticsFile) == saved));
}

TEST_CASE_METHOD(Rig, "an encrypted database's statistics are not saved in the clear") {
  const std::unique_ptr<rocksdb::Env> encrypting = NewEncryptingEnv(env.get());
  rocksdb::Options options = PlainOptions();
  options.env = encrypting.get();
  Fill(*OpenDb(WithFlash(Way::kAttached, options), path), "secret");
  CHECK(ReadSavedStatistics(path).not_found());
}

}  // namespace
}  // namespace warmstone
