// A multi-get on a slow disk.

#include <rocksdb/file_system.h>

#include <atomic>
#include <span>
#include <thread>
#include <vector>

#include "db/store_environment.h"
#include "test/db/store_helpers.h"

namespace warmstone {
namespace {

// Makes table reads slow, and counts those that began while another was under way.
class OverlapCountingDisk final : public rocksdb::FileSystemWrapper {
 public:
  OverlapCountingDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}
  const char* Name() const override { return "OverlapCountingDisk"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), *this);
    return status;
  }

  std::atomic<bool> slow = false;
  std::atomic<int> overlapped = 0;

 private:
  struct File final : rocksdb::FSRandomAccessFileOwnerWrapper {
    File(std::unique_ptr<FSRandomAccessFile> file, OverlapCountingDisk& owner)
        : FSRandomAccessFileOwnerWrapper(std::move(file)), disk(owner) {}

    rocksdb::IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& options,
                           rocksdb::Slice* result, char* scratch,
                           rocksdb::IODebugContext* debug) const override {
      if (disk.under_way_++ > 0) ++disk.overlapped;
      if (disk.slow) std::this_thread::sleep_for(std::chrono::milliseconds(5));
      --disk.under_way_;
      return target()->Read(offset, size, options, result, scratch, debug);
    }

    rocksdb::IOStatus MultiRead(rocksdb::FSReadRequest* requests, size_t count,
                                const rocksdb::IOOptions& options,
                                rocksdb::IODebugContext* debug) override {
      for (rocksdb::FSReadRequest& one : std::span(requests, count)) {
        one.status = Read(one.offset, one.len, options, &one.result, one.scratch, debug);
      }
      return rocksdb::IOStatus::OK();
    }

    OverlapCountingDisk& disk;
  };

  std::atomic<int> under_way_ = 0;
};

TEST_CASE("a multi-get reads different table files at once, a shared block once, and one moment") {
  constexpr int kFiles = 12;
  constexpr int kKeysPerFile = 4;
  const ScratchDirectory scratch;
  const auto disk = std::make_shared<OverlapCountingDisk>();
  Options options;
  options.dram_cache_bytes = 0;
  options.rocksdb_options = "disable_auto_compactions=true";
  Result<Store> store = OpenStore(scratch / "db", options, {.file_system = disk});
  REQUIRE_OK(store);
  std::vector<std::string> names;
  for (int id = 0; id < kFiles * kKeysPerFile; ++id) {
    REQUIRE_OK(store->Put(names.emplace_back(std::to_string(100 + id)), "0"));
    if ((id + 1) % kKeysPerFile == 0) REQUIRE_OK(store->Flush());
  }
  const std::vector<std::string_view> keys(names.rbegin(), names.rend());
  const auto all_agree = [&] {
    const std::vector<Result<std::string>> values = store->MultiGet(keys);
    return std::all_of(values.begin(), values.end(), [&](const Result<std::string>& value) {
      return value.ok() && *value == *values[0];
    });
  };

  disk->slow = true;
  CHECK(all_agree());  // This one learns that the disk is slow.
  disk->overlapped = 0;
  const uint64_t reads_before = store->GetStatistics().disk.reads;
  for (int round = 0; round < 5; ++round) CHECK(all_agree());
  CHECK(store->GetStatistics().disk.reads - reads_before == uint64_t{5} * kFiles);
  CHECK(disk->overlapped >= kFiles);

  const std::jthread writer([&](const std::stop_token& stop) {
    for (int version = 1; !stop.stop_requested(); ++version) {
      Batch batch;
      for (const std::string_view key : keys) batch.Put(key, std::to_string(version));
      if (!store->Write(batch).ok()) return;
    }
  });
  for (int round = 0; round < 50; ++round) CHECK(all_agree());
}

}  // namespace
}  // namespace warmstone
