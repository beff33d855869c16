#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "db/rocks/file_types.h"
#include "test/db/placement/rig.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t descriptors) {
    REQUIRE(::getrlimit(RLIMIT_NOFILE, &former_) == 0);
    const rlimit lowered{descriptors, former_.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_NOFILE, &lowered) == 0);
  }
  DescriptorLimit(const DescriptorLimit&) = delete;
  DescriptorLimit& operator=(const DescriptorLimit&) = delete;
  ~DescriptorLimit() { ::setrlimit(RLIMIT_NOFILE, &former_); }

 private:
  rlimit former_{};
};

struct OpeningCounter final : rocksdb::FileSystemWrapper {
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "OpeningCounter"; }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    if (path.ends_with(".sst")) ++openings;
    return target()->NewRandomAccessFile(path, options, file, debug);
  }

  std::atomic<int> openings = 0;
};

// Each bulk load makes a table file.
struct ManyFilesRig : PlacementRig {
  static constexpr int kFiles = 300;

  ManyFilesRig() {
    environment.file_system = counter;
    options.rocksdb_options.clear();
    Open();
    orders = Unwrap(store->CreateTable("orders"));
    REQUIRE_OK(store->Put("writes", "0"));
    for (int file = 0; file < kFiles; ++file) {
      const std::string key = std::to_string(1000 + file);
      BulkLoad load = orders.NewBulkLoad();
      REQUIRE_OK(load.Add(key, rows[key] = "row " + key));
      REQUIRE_OK(load.Commit());
    }
    REQUIRE(CountFiles(path, ".sst") >= kFiles);
  }

  // A failure shows as the test's timeout.
  void AwaitFewFiles() const {
    while (CountFiles(path, ".sst") > 10)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }

  const DescriptorLimit limit{128};
  const std::shared_ptr<OpeningCounter> counter = std::make_shared<OpeningCounter>(disk);
};

TEST_CASE_METHOD(ManyFilesRig, "a store has more files than descriptors, and opens few of them") {
  if (GENERATE(false, true)) options.flash = WithFlash(root + "/flash").flash;
  Open();
  Close();
  counter->openings = 0;
  Open();
  WriteFile();
  CHECK(counter->openings <= 100);
  CheckRows(*store);

  // A file that has lost its descriptor keeps its index and its filter.
  const uint64_t reads = store->GetStatistics().disk.reads;
  for (const auto& [key, value] : rows) REQUIRE(Unwrap(orders.Get(key)) == value);
  CHECK(store->GetStatistics().disk.reads - reads <= rows.size() * 11 / 10);

  REQUIRE_OK(orders.MoveTo(near));
  CheckRows(*store);
  REQUIRE_OK(store->Backup(root + "/backup"));
  CheckRows(Unwrap(Store::Open(root + "/backup", FollowerOptions(WithFlash(root + "/other")))));
  REQUIRE_OK(store->Compact());
  CheckRows(*store);
  CHECK(Unwrap(store->Check()).sound());
}

TEST_CASE_METHOD(ManyFilesRig, "a follower keeps its moment while the writer replaces its files") {
  Store follower = Unwrap(OpenStore(path, FollowerOptions(options), environment));
  std::optional<Cursor> cursor = Unwrap(follower.OpenTable("orders")).NewCursor();
  REQUIRE_OK(orders.DeleteRange("0", "9"));
  REQUIRE_OK(store->Compact());
  const bool reopens = GENERATE(false, true);
  if (reopens) Open();
  CheckRows(follower);
  REQUIRE_OK(follower.CatchUp());
  CHECK(RowsOf(Unwrap(follower.OpenTable("orders")).NewCursor()).empty());
  CHECK(RowsOf(*std::exchange(cursor, std::nullopt)) == rows);
  AwaitFewFiles();
}

TEST_CASE_METHOD(ManyFilesRig, "a follower's backup keeps its moment too") {
  Store follower = Unwrap(OpenStore(path, FollowerOptions(options), environment));
  bool replaced = false;
  const auto replace_files = [&](uint64_t /*done_bytes*/, uint64_t /*total_bytes*/) {
    if (std::exchange(replaced, true)) return true;
    return orders.DeleteRange("0", "9").ok() && store->Compact().ok() && follower.CatchUp().ok();
  };
  REQUIRE_OK(follower.Backup(root + "/backup", {.progress = replace_files}));
  CheckRows(Unwrap(Store::Open(root + "/backup", FollowerOptions())));
  AwaitFewFiles();
}

TEST_CASE_METHOD(ManyFilesRig, "a file that another writer has deleted or replaced gives kBusy") {
  Close();
  const Store follower = Unwrap(OpenStore(path, FollowerOptions(options), environment));
  const Rows files = FilesOf(path, ".sst");
  const bool replaced = GENERATE(false, true);
  for (const auto& [name, contents] : files) {
    fs::remove(path + "/" + name);
    if (replaced) WriteWholeFile(path + "/" + name, files.rbegin()->second);
  }
  const Table table = Unwrap(follower.OpenTable("orders"));
  int refusals = 0;
  for (const auto& [key, value] : rows) {
    const Result<std::string> found = table.Get(key);
    if (CodeOf(found) == StatusCode::kBusy) {
      ++refusals;
    } else {
      REQUIRE(Unwrap(found) == value);
    }
  }
  CHECK(refusals > kFiles / 2);
}

}  // namespace
}  // namespace warmstone
