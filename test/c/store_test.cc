#include "warmstone/store.h"

#include <filesystem>
#include <string>

#include "test/c/fixture.h"

namespace warmstone {
namespace {

std::string NamesIn(warmstone_store* store) {
  const Owned names = Made<char*>(warmstone_table_names, store);
  std::string all;
  for (char** name = names; *name != nullptr; ++name) all += std::string(*name) + " ";
  return all;
}

struct ProgressLog {
  static bool Note(void* context, uint64_t done_bytes, uint64_t total_bytes) {
    auto& log = *static_cast<ProgressLog*>(context);
    CHECK(done_bytes <= total_bytes);
    log.total_bytes = total_bytes;
    return log.goes_on;
  }

  bool goes_on = true;
  uint64_t total_bytes = 0;
};

TEST_CASE("a store takes every option") {
  const ScratchDirectory scratch;
  const Owned store = OpenC(
      scratch / "data",
      {"flash=path=" + scratch / "flash" + ";size=8M", "create_if_missing=true", "read_only=false",
       "wal_directory=" + scratch / "log", "memory_bytes=1G", "dram_cache_bytes=8M",
       "write_buffer_bytes=4M", "block_bytes=4K", "compression=none", "bloom_bits_per_key=0",
       "direct_reads=false", "record_workload=false", "rocksdb_options=max_open_files=777"});
  CHECK(FigureOf(store, nullptr, "flash.devices_working") == 1);
  CHECK(std::filesystem::exists(scratch / "log"));
  uint64_t figure = 1;
  CHECK_FAILS(WARMSTONE_NOT_SUPPORTED, "record_workload",
              warmstone_statistic(store, nullptr, "waits.cpu_nanoseconds", &figure));
  CHECK_DONE(warmstone_close(store));
  const std::string log = ReadWholeFile(scratch / "data/LOG");
  for (const char* line : {"max_open_files: 777", "write_buffer_size: 4194304", "block_size: 4096",
                           "compression: NoCompression"}) {
    CHECK(log.find(line) != std::string::npos);
  }

  warmstone_store* absent = nullptr;
  CHECK_FAILS(
      WARMSTONE_NOT_FOUND, "absent",
      warmstone_open((scratch / "absent").c_str(), OptionList{"create_if_missing=false"}, &absent));
}

TEST_CASE_METHOD(CStore, "tables are created with their options, listed and dropped") {
  const Owned mail = NewTableOf(store, "mail",
                                {"policy=keep", "directory=" + scratch / "placed", "block_bytes=8K",
                                 "compression=none", "prefix_bytes=3", "expire_after_seconds=60"});
  const Owned doomed = NewTableOf(store, "doomed");
  CHECK(NamesIn(store) == "default doomed mail ");
  warmstone_table* other = nullptr;
  CHECK_FAILS(WARMSTONE_ALREADY_EXISTS, "mail",
              warmstone_table_create(store, "mail", nullptr, &other));
  CHECK_DONE(warmstone_table_drop(store, "doomed"));
  CHECK_FAILS(WARMSTONE_NOT_FOUND, "doomed", warmstone_table_open(store, "doomed", &other));
  CHECK_INVALID("doomed", warmstone_put(doomed, "a", 1, "1", 1, WARMSTONE_BUFFERED));
  CHECK_DONE(warmstone_close(store));
  {
    Store same = Unwrap(Store::Open(directory));
    const Table stored = Unwrap(same.OpenTable("mail"));
    CHECK(stored.policy() == CachePolicy::kKeep);
    CHECK(stored.format() == TableFormat{8 * kKiB, Compression::kNone, 3});
    CHECK(stored.expire_after().count() == 60);
    CHECK(stored.directory().ends_with("/placed"));
    CHECK_OK(same.CreateTable(std::string("mail\0box", 8)));
  }
  CHECK(NamesIn(OpenC(directory)) == "default mail ");
}

TEST_CASE_METHOD(CStore, "a follower reads beside the one writer") {
  warmstone_store* second = nullptr;
  CHECK_FAILS(WARMSTONE_BUSY, "data", warmstone_open(directory.c_str(), nullptr, &second));
  const Owned follower = OpenC(directory, {"read_only=true"});
  const Owned followed = TableOf(follower);
  PutRow(table, "a", "1");
  CHECK(ValueOf(followed, "a") == "absent");
  CHECK_DONE(warmstone_catch_up(follower));
  CHECK(ValueOf(followed, "a") == "1");
  CHECK_FAILS(WARMSTONE_NOT_SUPPORTED, "", warmstone_delete(followed, "a", 1, WARMSTONE_BUFFERED));
}

TEST_CASE_METHOD(CStore, "backups are made, cancelled, restored and destroyed") {
  const std::string first = scratch / "first";
  const std::string second = scratch / "second";
  const std::string restored = scratch / "restored";
  PutRow(table, "a", "1");
  CHECK_DONE(warmstone_flush(store));

  ProgressLog cancelling{.goes_on = false};
  CHECK_FAILS(WARMSTONE_CANCELLED, "",
              warmstone_backup(store, first.c_str(), nullptr, ProgressLog::Note, &cancelling));
  CHECK_DONE(warmstone_backup(store, first.c_str(), nullptr, nullptr, nullptr));
  PutRow(table, "b", "2");
  ProgressLog backing_up;
  CHECK_DONE(warmstone_backup(store, second.c_str(),
                              OptionList{"since=" + first, "bytes_per_second=100M"},
                              ProgressLog::Note, &backing_up));
  CHECK(backing_up.total_bytes > 0);
  int shared_files = 0;
  for (const auto& file : std::filesystem::directory_iterator(second)) {
    if (file.path().extension() == ".sst" && file.hard_link_count() == 2) ++shared_files;
  }
  CHECK(shared_files == 1);

  CHECK_FAILS(
      WARMSTONE_CANCELLED, "",
      warmstone_restore(second.c_str(), restored.c_str(), nullptr, ProgressLog::Note, &cancelling));
  ProgressLog restoring;
  CHECK_DONE(warmstone_restore(second.c_str(), restored.c_str(), OptionList{"keep_placement=false"},
                               ProgressLog::Note, &restoring));
  CHECK(restoring.total_bytes > 0);
  CHECK(RowsAt(CursorOn(TableOf(OpenC(restored)))) == "a=1 b=2 ");

  CHECK_FAILS(WARMSTONE_BUSY, "", warmstone_destroy(directory.c_str()));
  CHECK_DONE(warmstone_destroy(restored.c_str()));
  CHECK(!std::filesystem::exists(restored));
}

TEST_CASE_METHOD(CStore, "statistics are read by name, and as Prometheus text") {
  const Owned other = NewTableOf(store, "other");
  PutRow(table, "a", "1");
  CHECK(ValueOf(table, "a") == "1");
  CHECK(ValueOf(other, "a") == "absent");
  CHECK(FigureOf(store, nullptr, "writes") == 1);
  CHECK(FigureOf(store, "other", "gets") == 1);
  uint64_t figure = 0;
  CHECK_INVALID("'flash.hits'", warmstone_statistic(store, nullptr, "flash.hit", &figure));
  CHECK_FAILS(WARMSTONE_NOT_FOUND, "absent", warmstone_statistic(store, "absent", "gets", &figure));
  CHECK_CONTAINS(std::string(Made<char>(warmstone_prometheus, store, "shop")),
                 "warmstone_gets_total{database=\"shop\"} 2\n");
  CHECK_DONE(warmstone_close(store));
  CHECK(FigureOf(store, nullptr, "gets") == 2);
  CHECK_CONTAINS(std::string(Made<char>(warmstone_prometheus, store, nullptr)),
                 "warmstone_gets_total 2\n");
}

TEST_CASE_METHOD(CStore, "advice is read by the names of its members") {
  PutRow(table, "a", "1");
  CHECK_DONE(warmstone_flush(store));
  CHECK(ValueOf(table, "a") == "1");
  const Owned advice =
      Made<warmstone_advice>(warmstone_advise, store,
                             OptionList{"flash_sizes_bytes=1G,2G", "index_memory_bytes=8M",
                                        "disk_per_gib=0", "flash_per_gib=0.5", "dram_per_gib=0"});
  const auto number = [&](const char* name) {
    double value = -1;
    CHECK_DONE(warmstone_advice_number(advice, name, &value));
    return value;
  };
  const auto text = [&](const char* name) {
    return std::string(Made<char>(warmstone_advice_text, advice, name));
  };
  CHECK(number("reliable") == 0);
  CHECK(number("forecasts.count") == 2);
  CHECK(number("forecasts.1.flash_bytes") == 2.0 * kGiB);
  CHECK(number("forecasts.1.cost") == Approx(1));
  CHECK(number("without_flash.flash_bytes") == 0);
  CHECK(number("notes.count") >= 1);
  CHECK(!text("notes.0").empty());
  CHECK(text("tables.0.name") == "default");
  CHECK(text("tables.0.action") == "leave");
  double value = 0;
  CHECK_INVALID("'forecasts.2.cost'", warmstone_advice_number(advice, "forecasts.2.cost", &value));
}

}  // namespace
}  // namespace warmstone
