#include <rocksdb/listener.h>
#include <rocksdb/options.h>

#include <cmath>
#include <latch>
#include <set>
#include <thread>

#include "db/metrics/fields.h"
#include "db/metrics/probes.h"
#include "db/metrics/saved_statistics.h"
#include "db/metrics/saver.h"
#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/failing_disk.h"
#include "util/coding.h"
#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr uint64_t kTableRows = 300;

std::string RowKeyOf(uint64_t row) { return "key" + std::to_string(1000 + row); }

Table FilledTable(Store& store, const std::string& name, CachePolicy policy = {}) {
  Table table = Unwrap(store.CreateTable(name, {policy}));
  for (uint64_t row = 0; row < kTableRows; ++row) {
    REQUIRE_OK(table.Put(RowKeyOf(row), std::string(100, 'v')));
  }
  REQUIRE_OK(store.Flush());
  return table;
}

void GetRows(const Table& table, uint64_t count = kTableRows) {
  for (uint64_t row = 0; row < count; ++row) REQUIRE_OK(table.Get(RowKeyOf(row)));
}

TableStatistics TableIn(const Statistics& all, const std::string& name) {
  const auto found = std::ranges::find(all.tables, name, &TableStatistics::name);
  REQUIRE(found != all.tables.end());
  return *found;
}

// Each row has a block to itself, DRAM holds none, and nothing reads unasked.
Options Uncached(Options options = {}) {
  options.dram_cache_bytes = 0;
  options.block_bytes = 1;
  options.rocksdb_options = "disable_auto_compactions=true";
  return options;
}

struct HeldCompactions final : rocksdb::EventListener {
  void OnCompactionBegin(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& /*job*/) override {
    while (!released) std::this_thread::yield();
  }
  std::atomic<bool> released = false;
};

template <typename Record>
void NumberFields(const Fields<Record>& fields, Record& record, uint64_t& next) {
  for (const auto& field : fields.numbers) field.In(record) = ++next;
  for (const auto& field : fields.histograms) {
    field.In(record).sum_nanoseconds = ++next;
    for (uint64_t& count : field.In(record).buckets) count = ++next;
  }
}

// No two figures are the same.
Statistics NumberedStatistics() {
  Statistics all;
  all.tables = {{.name = "a\"b\\c\n\xff"}, {.name = "plain"}};
  all.flash.by_device = {{.path = "/mnt/flash"}};
  uint64_t next = 0;
  NumberFields(StoreFields(), all, next);
  NumberFields(DeviceFields(), all.flash.by_device[0], next);
  for (TableStatistics& table : all.tables) NumberFields(TableFields(), table, next);
  return all;
}

void AwaitSaved(const std::string& directory, uint64_t gets) {
  while (true) {
    const Result<SavedStatistics> saved = ReadSavedStatistics(directory);
    if (!saved.not_found()) REQUIRE_OK(saved);
    if (saved.ok() && saved->statistics.gets == gets) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TEST_CASE("Gets are counted by what served them, and by table") {
  const ScratchDirectory scratch;
  Options options = Uncached(WithFlash(scratch / "flash"));
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks);
  Store store = Unwrap(Store::Open(scratch / "db", options));
  const Table hot = FilledTable(store, "hot");
  const Table cold = FilledTable(store, "cold", CachePolicy::kNone);
  const Statistics before = store.GetStatistics();
  GetRows(hot);
  GetRows(hot);
  GetRows(cold, 50);
  REQUIRE_OK(store.Put("fresh", "value"));
  REQUIRE_OK(store.Get("fresh"));
  CHECK(store.Get("absent").not_found());
  CHECK_FALSE(store.Get(std::string(kMaxKeyBytes + 1, 'k')).ok());
  REQUIRE_OK(store.Close());

  const Statistics all = store.GetStatistics();
  REQUIRE(all.tables.size() == 3);
  const TableStatistics of_hot = TableIn(all, "hot");
  CHECK(of_hot.gets == 2 * kTableRows);
  CHECK(of_hot.served.by_flash >= kTableRows);
  CHECK(of_hot.served.by_flash + of_hot.served.by_disk == of_hot.gets);
  CHECK(of_hot.disk_reads - TableIn(before, "hot").disk_reads == of_hot.served.by_disk);
  CHECK(of_hot.flash_hits == all.flash.hits);
  CHECK(of_hot.admitted == all.flash.admitted);
  CHECK(of_hot.admitted_bytes > of_hot.admitted);
  CHECK(of_hot.file_bytes > 0);
  CHECK(TableIn(all, "cold").served.by_disk == 50);
  CHECK(TableIn(all, "cold").admitted == 0);
  CHECK(all.served.by_dram == 2);
  CHECK(all.served.failed == 1);
  CHECK(all.gets == 2 * kTableRows + 53);

  CHECK(all.latencies.disk_read.count() == all.disk.reads - all.disk.background_reads);
  CHECK(all.latencies.get.count() >= all.gets / kCallsPerTiming);
  CHECK(all.latencies.get.count() <= all.gets / kCallsPerTiming + 1);
  CHECK(all.latencies.write.count() >= all.writes / kCallsPerTiming);
  REQUIRE(all.flash.by_device.size() == 1);
  CHECK(all.flash.by_device[0].bytes_written == all.flash.bytes_written);
  CHECK(all.flash.by_device[0].capacity_bytes == all.flash.capacity_bytes);

  Store again = Unwrap(Store::Open(scratch / "db", options));
  GetRows(Unwrap(again.OpenTable("hot")));
  CHECK(again.GetStatistics().served.by_flash == kTableRows);
  CHECK(again.GetStatistics().latencies.flash_read.count() >= kTableRows);
  CHECK(again.GetStatistics().waits.flash_read_nanoseconds > 0);
}

TEST_CASE("refusals are counted by table and reason") {
  const ScratchDirectory scratch;
  Options options = Uncached(WithFlash(scratch / "flash"));
  options.flash.admission = Admission::kSecondHit;
  Store store = Unwrap(Store::Open(scratch / "db", options));
  GetRows(FilledTable(store, "once"));
  const Statistics all = store.GetStatistics();
  CHECK(all.flash.refused_by_admission >= kTableRows);
  CHECK(TableIn(all, "once").refused_by_admission == all.flash.refused_by_admission);
  CHECK(TableIn(all, "default").refused_by_admission == 0);
}

TEST_CASE("without flash, disk reads are still known by table, and apart from compaction's") {
  const ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db", Uncached()));
  const Table scanned = FilledTable(store, "scanned");
  const Table fetched = FilledTable(store, "fetched");
  const Statistics before = store.GetStatistics();
  CHECK(RowsOf(scanned.NewCursor()).size() == kTableRows);
  const std::vector<std::string> keys = {RowKeyOf(1), RowKeyOf(100), RowKeyOf(200)};
  fetched.MultiGet(std::vector<std::string_view>(keys.begin(), keys.end()));
  const Statistics read = store.GetStatistics();
  CHECK(TableIn(read, "scanned").disk_reads > TableIn(before, "scanned").disk_reads);
  CHECK(TableIn(read, "fetched").disk_reads == TableIn(before, "fetched").disk_reads + 3);
  CHECK(TableIn(read, "fetched").served.by_disk == 3);
  CHECK(read.disk.background_reads == before.disk.background_reads);
  CHECK(read.waits.disk_read_nanoseconds > before.waits.disk_read_nanoseconds);

  REQUIRE_OK(scanned.Put(RowKeyOf(5), "new"));
  REQUIRE_OK(store.Compact());
  const Statistics compacted = store.GetStatistics();
  CHECK(TableIn(compacted, "scanned").background_reads > TableIn(read, "scanned").background_reads);
  CHECK(compacted.waits.background_read_nanoseconds > read.waits.background_read_nanoseconds);
  // Older RocksDB does not say why it opens a file.
  CHECK(TableIn(compacted, "scanned").disk_reads < TableIn(read, "scanned").disk_reads + 30);
}

TEST_CASE("a dropped table's counts stay in the totals, and its successor starts afresh") {
  const ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db", Uncached()));
  for (uint64_t round = 1; round <= 3; ++round) {
    GetRows(FilledTable(store, "brief"), 10);
    const Statistics before = store.GetStatistics();
    CHECK(TableIn(before, "brief").gets == 10);
    REQUIRE_OK(store.DropTable("brief"));
    const Statistics after = store.GetStatistics();
    CHECK(after.tables.size() == 1);
    CHECK(after.served.by_disk == 10 * round);
    CHECK(after.disk.bytes_read == before.disk.bytes_read);
    CHECK(after.latencies.get.buckets == before.latencies.get.buckets);
  }
}

TEST_CASE("log syncs, write stalls and disk errors are noticed") {
  const ScratchDirectory scratch;
  Options options = Uncached();
  options.write_buffer_bytes = 64 * kKiB;
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kAnyError);
  Store store = Unwrap(OpenStore(scratch / "db", options, {.file_system = disk}));
  const Table table = FilledTable(store, "table");
  const Statistics before = store.GetStatistics();
  CHECK(before.waits.log_sync_nanoseconds == 0);
  for (int i = 0; i < 5; ++i) REQUIRE_OK(store.Put("key", "value", kDurableWrite));
  CHECK(store.GetStatistics().latencies.log_sync.count() == before.latencies.log_sync.count() + 5);
  CHECK(store.GetStatistics().waits.log_sync_nanoseconds > 0);

  disk->Fail(0, 1);
  CHECK(CodeOf(table.Get(RowKeyOf(7))) == StatusCode::kIoError);
  CHECK(store.GetStatistics().disk.errors == 1);
  CHECK(TableIn(store.GetStatistics(), "table").disk_errors == 1);
  CHECK(TableIn(store.GetStatistics(), "table").served.failed == 1);

  // Each write fills a write buffer, and flushing cannot keep up.
  for (int i = 0; i < 2000 && store.GetStatistics().waits.write_stall_nanoseconds == 0; ++i) {
    REQUIRE_OK(store.Put(RowKeyOf(i), std::string(64 * kKiB, 'v')));
  }
  CHECK(store.GetStatistics().waits.write_stall_nanoseconds > 0);
}

TEST_CASE("a latency falls in the bucket of its limit, and wear gives a life") {
  LatencyCounter<> counter;
  CHECK(Latencies().PercentileNanoseconds(50) == 0);
  for (const int64_t time : {-5, 0, 128, 129, 256, 257}) counter.Note(Duration(time));
  counter.Note(std::chrono::hours(1));
  Latencies latencies;
  counter.AddTo(latencies);
  CHECK(latencies.buckets[0] == 3);
  CHECK(latencies.buckets[1] == 2);
  CHECK(latencies.buckets[2] == 1);
  CHECK(latencies.buckets.back() == 1);
  CHECK(latencies.PercentileNanoseconds(100.0 * 4 / 7) == Approx(192));

  FlashDeviceStatistics device{.uptime_nanoseconds = NanosecondsOf(std::chrono::hours(24))};
  CHECK(std::isinf(device.LifeYears(kTiB)));
  device.bytes_written = kTiB;
  CHECK(device.LifeYears(1461 * kTiB) == Approx(4));
}

TEST_CASE("only a long run of fast reads is sampled, and the weights make up for that") {
  ReadTiming timing;
  for (uint32_t i = 0; i < ReadTiming::kLongRun; ++i) {
    REQUIRE(timing.NextWeight() == 1);
    timing.Note(ReadTiming::kFastRead);
  }
  uint64_t timed = 0;
  uint64_t weights = 0;
  for (int i = 0; i < 160'000; ++i) {
    const uint64_t weight = timing.NextWeight();
    timed += weight > 0 ? 1 : 0;
    weights += weight;
  }
  CHECK(timed < 11'000);
  CHECK(static_cast<double>(weights) == Approx(160'000).epsilon(0.05));
  timing.Note(2 * ReadTiming::kFastRead);
  CHECK(timing.NextWeight() == 1);
}

TEST_CASE("an absent key is no flash miss") {
  const ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db", WithFlash(scratch / "flash")));
  REQUIRE_OK(store.Put("present", "row"));
  CHECK(store.Get("absent").not_found());
  const std::vector<std::string_view> keys = {"absent", "gone"};
  for (const Result<std::string>& value : store.MultiGet(keys)) CHECK(value.not_found());
  CHECK(store.GetStatistics().flash.misses == 0);
  REQUIRE_OK(store.Get("present"));
  CHECK(store.GetStatistics().flash.misses == 1);
}

TEST_CASE("cursors and snapshots are counted, with what they keep") {
  const ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db"));
  const Table table = FilledTable(store, "orders");
  REQUIRE_OK(table.Put("buffered", std::string(kMiB, 'v')));
  const Statistics before = store.GetStatistics();
  CHECK((before.database.table_files == 1 && TableIn(before, "orders").table_files == 1));
  CHECK(before.database.file_bytes == TableIn(before, "orders").file_bytes);
  {
    const Cursor cursor = table.NewCursor();
    const std::vector snapshots(3, Unwrap(store.NewSnapshot()));
    REQUIRE_OK(store.Compact());
    const Statistics pinned = store.GetStatistics();
    CHECK((pinned.database.cursors == 1 && pinned.database.snapshots == 1));
    CHECK(pinned.dram.pinned_bytes >= kMiB);
  }
  const Statistics after = store.GetStatistics();
  CHECK((after.database.cursors == 0 && after.database.snapshots == 0));
  CHECK(after.dram.pinned_bytes < kMiB);
}

TEST_CASE("the backlog of compaction shows, and so does a stall") {
  const ScratchDirectory scratch;
  const auto compactions = std::make_shared<HeldCompactions>();
  StoreEnvironment environment;
  environment.adjust_rocksdb_options = [&](rocksdb::Options& options) {
    options.level0_file_num_compaction_trigger = options.level0_slowdown_writes_trigger = 2;
    options.listeners.push_back(compactions);
  };
  Store store = Unwrap(OpenStore(scratch / "db", {}, environment));
  const Table table = FilledTable(store, "orders");
  CHECK(store.GetStatistics().database.writes_stalled == 0);
  REQUIRE_OK(table.Put(RowKeyOf(1), "again"));
  REQUIRE_OK(store.Flush());
  while (store.GetStatistics().database.compactions_running == 0) std::this_thread::yield();
  const Statistics behind = store.GetStatistics();
  compactions->released = true;
  CHECK(behind.database.writes_stalled == 1);
  CHECK(behind.database.compaction_backlog_bytes > 0);
  CHECK(behind.database.compaction_backlog_bytes ==
        TableIn(behind, "orders").compaction_backlog_bytes);
}

TEST_CASE("every number in the structs is in the list of fields") {
  const auto bytes_of = [](const auto& fields) {
    return fields.numbers.size() * sizeof(uint64_t) + fields.histograms.size() * sizeof(Latencies);
  };
  constexpr size_t kFlagsBytes = 8;
  CHECK(bytes_of(TableFields()) + sizeof(std::string) == sizeof(TableStatistics));
  CHECK(bytes_of(DeviceFields()) + sizeof(std::string) == sizeof(FlashDeviceStatistics));
  CHECK(bytes_of(StoreFields()) + sizeof(std::string) + 2 * sizeof(std::vector<int>) +
            kFlagsBytes ==
        sizeof(Statistics));
}

TEST_CASE("Prometheus text is well formed, and leaves out what is not known") {
  Statistics all = NumberedStatistics();
  all.waits.cpu_nanoseconds = 1'500'000'000;
  all.latencies.get = {.buckets = {2, 0, 3}, .sum_nanoseconds = 1000};
  const std::string text = FormatPrometheus(all);
  std::set<std::string_view> seen;
  std::string_view family = "none";
  for (const std::string_view line : Split(Trim(text), '\n')) {
    CAPTURE(line);
    const std::vector<std::string_view> words = Split(line, ' ');
    if (line.starts_with("# TYPE")) {
      family = words.at(2);
      CHECK(family.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos);
      CHECK(family.ends_with("_total") == (words.at(3) == "counter"));
      CHECK(seen.insert(line).second);
    } else if (!line.starts_with("# HELP")) {
      CHECK((words.size() == 2 && line.starts_with(family) && seen.insert(words[0]).second));
    }
  }
  for (const char* line : {"\nwarmstone_waits_cpu_seconds_total 1.5\n",
                           "\nwarmstone_get_latency_seconds_bucket{le=\"0.000000256\"} 2\n",
                           "\nwarmstone_get_latency_seconds_bucket{le=\"+Inf\"} 5\n",
                           "\nwarmstone_get_latency_seconds_sum 0.000001\n",
                           "\nwarmstone_device_written_bytes_total{device=\"/mnt/flash\"} ",
                           R"(warmstone_table_gets_total{table="a\"b\\\\c\\x0a\\xff"} )"}) {
    CHECK_CONTAINS(text, line);
  }
  CHECK_CONTAINS(FormatPrometheus(all, "x"), "_bucket{database=\"x\",table=\"plain\",le=\"+Inf\"}");

  all.attached = true;
  all.timed = all.flash_by_table = false;
  for (const char* unknown : {"gets_total", "_dram_", "waits", "latency", "table_admitted"}) {
    CHECK_CONTAINS(text, unknown);
    CHECK(FormatPrometheus(all).find(unknown) == std::string::npos);
  }
}

TEST_CASE("the saved file gives back every figure, and refuses any damage") {
  SavedStatistics saved{1234, true, 2, NumberedStatistics(), std::string("st\0te", 5)};
  saved.statistics.flash.last_error = "it broke";
  const std::string bytes = EncodeSavedStatistics(saved);
  const SavedStatistics read = Unwrap(DecodeSavedStatistics(bytes));
  CHECK(FormatPrometheus(read.statistics) == FormatPrometheus(saved.statistics));
  CHECK(read.statistics.flash.last_error == "it broke");
  CHECK(read.advisor_state == saved.advisor_state);
  CHECK((read.saved_unix_milliseconds == 1234 && read.closed && read.databases == 2));
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] ^= 1;
    REQUIRE(CodeOf(DecodeSavedStatistics(flipped)) == StatusCode::kCorruption);
    REQUIRE(CodeOf(DecodeSavedStatistics(bytes.substr(0, i))) == StatusCode::kCorruption);
  }

  const auto changed = [&bytes](size_t at, char byte) {
    std::string body = bytes.substr(0, bytes.size() - sizeof(uint64_t));
    body[at] = byte;
    AppendFixed(body, Hash64(body));
    return DecodeSavedStatistics(body);
  };
  CHECK(CodeOf(changed(8, 2)) == StatusCode::kNotSupported);
  const Statistics from_newer = Unwrap(changed(bytes.find("flash.hits"), 'x')).statistics;
  CHECK(from_newer.flash.hits == 0);
  CHECK(from_newer.flash.misses == saved.statistics.flash.misses);
}

TEST_CASE("only a writer that records its workload, and has one, replaces the saved statistics") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  const auto run = [&](const Options& options, int gets) {
    Store store = Unwrap(Store::Open(path, options));
    for (int i = 0; i < gets; ++i) CHECK(store.Get("absent").not_found());
    REQUIRE_OK(store.Close());
    CHECK(store.GetStatistics().gets == static_cast<uint64_t>(gets));
    CHECK((store.GetStatistics().waits.cpu_nanoseconds > 0) == options.record_workload);
    return Unwrap(ReadSavedStatistics(path)).statistics.gets;
  };
  CHECK(run({}, 5) == 5);
  CHECK(Unwrap(ReadSavedStatistics(path)).closed);
  CHECK(run(FollowerOptions(), 6) == 5);
  CHECK(run({.record_workload = false}, 7) == 5);
  CHECK(run({}, 0) == 5);
  WriteWholeFile(path + "/" + kStatisticsFile, "damaged");
  CHECK_CONTAINS(MessageOf(ReadSavedStatistics(path)), kStatisticsFile);
  CHECK(run({}, 8) == 8);

  REQUIRE_OK(Unwrap(Store::Open(path)).Backup(scratch / "backup"));
  CHECK(ReadSavedStatistics(scratch / "backup").not_found());
  REQUIRE_OK(Store::Destroy(path));
  CHECK_FALSE(std::filesystem::exists(path));
}

TEST_CASE("a running store saves its statistics, and a failure to is only logged") {
  const ScratchDirectory scratch;
  std::vector<std::string> lines;
  Options options;
  options.log = [&lines](LogLevel, std::string_view line) { lines.emplace_back(line); };
  Store store = Unwrap(Store::Open(scratch / "db", options));
  CHECK(store.Get("absent").not_found());
  AwaitSaved(scratch / "db", 1);
  CHECK_FALSE(Unwrap(ReadSavedStatistics(scratch / "db")).closed);

  std::filesystem::create_directory(scratch / "db/WARMSTONE.statistics.new");
  CHECK_OK(store.Close());
  REQUIRE(lines.size() == 1);
  CHECK_CONTAINS(lines[0], "the statistics were not saved");
  CHECK(Unwrap(ReadSavedStatistics(scratch / "db")).statistics.gets == 1);
}

TEST_CASE("the saver follows changes, and otherwise writes nothing") {
  const ScratchDirectory scratch;
  WriteWholeFile(scratch / "CURRENT", "MANIFEST-000001\n");
  std::atomic<uint64_t> gets = 0;
  std::atomic<int> looks = 0;
  std::atomic<int> saves = 0;
  const auto meter = std::make_shared<Meter>();
  meter->SaveAlong([&saves] { return std::to_string(++saves); });
  const auto source = [&] {
    ++looks;
    return Statistics{.gets = gets};
  };
  Saver saver(
      meter, source, [](LogLevel, std::string_view) {}, std::chrono::milliseconds(1));
  saver.Begin(scratch.path());
  for (uint64_t round = 0; round < 3; ++round) {
    gets = round;
    AwaitSaved(scratch.path(), round);
    for (const int enough = looks + 3; looks < enough;) std::this_thread::yield();
    CHECK(Unwrap(ReadSavedStatistics(scratch.path())).advisor_state == std::to_string(round + 1));
  }
}

TEST_CASE("no Get is lost among more threads than seats, nor when threads come and go") {
  const size_t kThreads = 2 * ThreadSlotCount();
  constexpr uint64_t kGets = 500;
  const ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db"));
  REQUIRE_OK(store.Put("key", "value"));
  for (uint64_t wave = 1; wave <= 2; ++wave) {
    std::latch all_started(kThreads);
    std::atomic<size_t> seated = 0;
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        if (SeatOf(ThisThreadReads()) != kNoSeat) ++seated;
        all_started.arrive_and_wait();
        for (uint64_t i = 0; i < kGets; ++i) static_cast<void>(store.Get("key"));
      });
    }
    threads.clear();
    CHECK(seated >= ThreadSlotCount() - 1);  // This thread may have one.
    CHECK(seated <= ThreadSlotCount());
    CHECK(store.GetStatistics().served.by_dram == wave * kThreads * kGets);
  }
}

}  // namespace
}  // namespace warmstone
