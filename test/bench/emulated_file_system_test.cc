#include "bench/emulation/emulated_file_system.h"

#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "db/rocks/compat.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMebibyte = 1 << 20;

struct EmulatedFiles {
  std::shared_ptr<TimingModel> Model(std::string_view profile) {
    return std::make_shared<TimingModel>(Unwrap(DeviceProfile::Parse(profile)), timer);
  }

  std::unique_ptr<rocksdb::FSWritableFile> Create(std::string_view name) const {
    std::unique_ptr<rocksdb::FSWritableFile> file;
    REQUIRE(files->NewWritableFile(directory / name, {}, &file, nullptr).ok());
    return file;
  }

  ScratchDirectory directory;
  ManualTimer timer;
  std::shared_ptr<TimingModel> data = Model("latency=10ms");
  std::shared_ptr<TimingModel> log = Model("latency=1ms");
  std::shared_ptr<rocksdb::FileSystem> files = NewEmulatedFileSystem(data, log);
};

TEST_CASE_METHOD(EmulatedFiles, "a directory's device serves its files, through links too") {
  const std::shared_ptr<TimingModel> placed = Model("latency=2ms");
  files = NewEmulatedFileSystem(data, log, nullptr, {{directory / "placed", placed}});
  std::filesystem::create_directory(directory / "placed");
  std::filesystem::create_symlink(directory / "placed/2.sst", directory / "2.sst");
  for (const char* const name : {"placed/1.log", "2.sst", "placed.sst"}) {
    WriteWholeFile(directory / name, "");
    const auto file = Create(name);
    REQUIRE(file->Append("bytes", {}, nullptr).ok());
    REQUIRE(file->Close({}, nullptr).ok());
  }
  CHECK(placed->statistics().writes == 2);
  CHECK(data->statistics().writes == 1);
  CHECK(log->statistics().writes == 0);
}

TEST_CASE_METHOD(EmulatedFiles, "no way of reading a table file is free") {
  WriteWholeFile(directory / "1.sst", "0123456789");
  std::unique_ptr<rocksdb::FSRandomAccessFile> file;
  REQUIRE(files->NewRandomAccessFile(directory / "1.sst", {}, &file, nullptr).ok());
  CHECK(file->Prefetch(0, 10, {}, nullptr).IsNotSupported());

  std::array<std::array<char, 100>, 3> scratch{};
  std::array<rocksdb::FSReadRequest, 3> requests;
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i].offset = 4 * i;
    requests[i].len = 3;
    requests[i].scratch = scratch[i].data();
  }
  REQUIRE(file->MultiRead(requests.data(), requests.size(), {}, nullptr).ok());
  CHECK(requests[1].result.ToString() == "456");
  CHECK(requests[2].result.ToString() == "89");
  CHECK(data->statistics().reads == 3);
  CHECK(data->statistics().bytes_read == 8);
  CHECK(timer.Now() == TimePoint(10ms));

  const auto ignore = [](const rocksdb::FSReadRequest&, void*) {};
  REQUIRE(file->ReadAsync(requests[0], {}, ignore, nullptr, nullptr, nullptr, nullptr).ok());
  CHECK(timer.Now() == TimePoint(20ms));

  std::unique_ptr<rocksdb::FSSequentialFile> stream;
  REQUIRE(files->NewSequentialFile(directory / "1.sst", {}, &stream, nullptr).ok());
  rocksdb::Slice result;
  REQUIRE(stream->Skip(4).ok());
  REQUIRE(stream->Read(100, {}, &result, scratch[0].data(), nullptr).ok());
  CHECK(result.ToString() == "456789");
  CHECK(data->statistics().bytes_read == 8 + 3 + 6);
  CHECK(timer.Now() == TimePoint(30ms));
}

TEST_CASE_METHOD(EmulatedFiles, "buffered appends are paid for once") {
  const auto wal = Create("2.log");
  for (int i = 0; i < 5; ++i) REQUIRE(wal->Append("record", {}, nullptr).ok());
  CHECK(timer.Now() == TimePoint());
  REQUIRE(wal->Sync({}, nullptr).ok());
  REQUIRE(wal->Close({}, nullptr).ok());
  CHECK(log->statistics().writes == 1);
  CHECK(log->statistics().bytes_written == 30);
  CHECK(timer.Now() == TimePoint(1ms));

  const auto table = Create("3.sst");
  REQUIRE(table->Append(std::string(2 * kMebibyte + 7, 't'), {}, nullptr).ok());
  CHECK(data->statistics().bytes_written == 2 * kMebibyte);
  REQUIRE(table->Close({}, nullptr).ok());
  CHECK(data->statistics().bytes_written == 2 * kMebibyte + 7);
}

TEST_CASE_METHOD(EmulatedFiles, "the info log, and a file without a model, are free") {
  files = NewEmulatedFileSystem(data, nullptr);
  std::shared_ptr<rocksdb::Logger> logger;
  REQUIRE(files->NewLogger(directory / "LOG", {}, &logger, nullptr).ok());
  rocksdb::Log(rocksdb::InfoLogLevel::ERROR_LEVEL, logger, "a line");
  REQUIRE(logger->Close().ok());
  const auto wal = Create("2.log");
  REQUIRE(wal->Append("record", {}, nullptr).ok());
  REQUIRE(wal->Sync({}, nullptr).ok());
  CHECK(data->statistics().writes == 0);
  CHECK(timer.Now() == TimePoint());
}

TEST_CASE_METHOD(EmulatedFiles, "a database pays for its log and its tables") {
  constexpr int kRows = 2000;
  const std::string value(1000, 'v');
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(files);
  rocksdb::Options options;
  options.env = env.get();
  options.create_if_missing = true;
  options.compression = rocksdb::kNoCompression;
  options.use_direct_reads = options.use_direct_io_for_flush_and_compaction = GENERATE(false, true);
  std::vector<rocksdb::ColumnFamilyHandle*> tables;
  const auto database = Unwrap(OpenRocksDb(OpenAs::kPrimary, options, directory / "db",
                                           {{rocksdb::kDefaultColumnFamilyName, options}}, tables));
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> table(tables[0]);

  rocksdb::WriteOptions write;
  for (int row = 0; row < kRows; ++row) {
    write.sync = row == kRows - 1;
    REQUIRE(database->Put(write, std::to_string(row), value).ok());
  }
  CHECK(log->statistics().syncs == 1);
  CHECK(log->statistics().bytes_written == Approx(kRows * value.size()).epsilon(0.05));
  REQUIRE(database->Flush({}).ok());
  CHECK(data->statistics().bytes_written == Approx(kRows * value.size()).epsilon(0.05));

  TimingStatistics before = data->statistics();
  std::string found;
  REQUIRE(database->Get({}, "1234", &found).ok());
  CHECK(found == value);
  CHECK(data->statistics().reads == before.reads + 1);

  for (const bool async_io : {false, true}) {
    before = data->statistics();
    rocksdb::ReadOptions read;
    read.fill_cache = false;
    read.async_io = async_io;
    const std::unique_ptr<rocksdb::Iterator> cursor(database->NewIterator(read));
    int rows = 0;
    for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) ++rows;
    CHECK(rows == kRows);
    CHECK(data->statistics().bytes_read - before.bytes_read > (kRows - 10) * value.size());
    CHECK(data->statistics().reads - before.reads < 50);
  }
}

}  // namespace
}  // namespace warmstone
