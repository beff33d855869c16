// A multi-get on a slow disk.

#include <rocksdb/file_system.h>

#include <atomic>
#include <functional>
#include <future>
#include <span>
#include <thread>
#include <vector>

#include "db/store/core/store_environment.h"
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

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() && path.find("MANIFEST") != std::string::npos) {
      *file = std::make_unique<Manifest>(std::move(*file), *this);
    }
    return status;
  }

  std::function<void()> on_manifest_sync;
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

  struct Manifest final : rocksdb::FSWritableFileOwnerWrapper {
    Manifest(std::unique_ptr<FSWritableFile> file, OverlapCountingDisk& owner)
        : FSWritableFileOwnerWrapper(std::move(file)), disk(owner) {}

    rocksdb::IOStatus Sync(const rocksdb::IOOptions& options,
                           rocksdb::IODebugContext* debug) override {
      if (disk.on_manifest_sync) disk.on_manifest_sync();
      return target()->Sync(options, debug);
    }

    OverlapCountingDisk& disk;
  };

  std::atomic<int> under_way_ = 0;
};

constexpr int kFiles = 12;
constexpr int kKeysPerFile = 4;

// A store that has learnt that its disk is slow. Each table file is one block.
struct SlowStore {
  SlowStore() {
    REQUIRE_OK(store);
    for (int id = 0; id < kFiles * kKeysPerFile; ++id) {
      REQUIRE_OK(store->Put(names.emplace_back(std::to_string(100 + id)), "0"));
      if ((id + 1) % kKeysPerFile == 0) REQUIRE_OK(store->Flush());
    }
    keys.assign(names.rbegin(), names.rend());
    disk->slow = true;
    REQUIRE(AllValuesAgree());
    disk->overlapped = 0;
  }

  bool AllValuesAgree() {
    const std::vector<Result<std::string>> values = store->MultiGet(keys);
    return std::all_of(values.begin(), values.end(), [&](const Result<std::string>& value) {
      return value.ok() && *value == *values[0];
    });
  }

  const ScratchDirectory scratch;
  const std::shared_ptr<OverlapCountingDisk> disk = std::make_shared<OverlapCountingDisk>();
  Result<Store> store = OpenStore(
      scratch / "db", {.dram_cache_bytes = 0, .rocksdb_options = "disable_auto_compactions=true"},
      {.file_system = disk});
  std::vector<std::string> names;
  std::vector<std::string_view> keys;
};

TEST_CASE("a multi-get reads different table files at once, and a shared block once") {
  SlowStore slow;
  const uint64_t reads_before = slow.store->GetStatistics().disk.reads;
  for (int round = 0; round < 5; ++round) CHECK(slow.AllValuesAgree());
  CHECK(slow.store->GetStatistics().disk.reads - reads_before == uint64_t{5} * kFiles);
  CHECK(slow.disk->overlapped >= kFiles);
}

TEST_CASE("a divided multi-get shows one moment") {
  SlowStore slow;
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int version = 1; !stop.stop_requested(); ++version) {
      Batch batch;
      for (const std::string_view key : slow.keys) batch.Put(key, std::to_string(version));
      if (!slow.store->Write(batch).ok()) return;
    }
  });
  for (int round = 0; round < 50; ++round) CHECK(slow.AllValuesAgree());
}

TEST_CASE("a multi-get stays whole while a bulk load adds its files") {
  SlowStore slow;
  BulkLoad load = slow.store->default_table().NewBulkLoad();
  REQUIRE_OK(load.Add("new", "row"));
  int multi_gets = 0;
  slow.disk->on_manifest_sync = [&] {
    multi_gets += static_cast<int>(std::async([&] { return slow.AllValuesAgree(); }).get());
  };
  const Status committed = load.Commit();
  slow.disk->on_manifest_sync = nullptr;
  REQUIRE_OK(committed);
  CHECK(multi_gets > 0);
  CHECK(slow.disk->overlapped == 0);
}

}  // namespace
}  // namespace warmstone
