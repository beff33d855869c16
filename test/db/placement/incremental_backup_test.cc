#include <algorithm>
#include <chrono>
#include <random>

#include "test/db/placement/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

struct IncrementRig : PlacementRig {
  static int SharedFiles(const std::string& backup, const std::string& extension = ".sst") {
    return static_cast<int>(
        std::ranges::count_if(fs::directory_iterator(backup), [&](const fs::directory_entry& file) {
          return file.path().extension() == extension && file.hard_link_count() > 1;
        }));
  }

  void CheckRestores(const std::string& backup) const {
    CHECK(Unwrap(Store::CheckDirectory(backup)).sound());
    const std::string copy = backup + " restored";
    REQUIRE_OK(Store::Restore(backup, copy));
    CheckRows(Unwrap(OpenStore(copy, options, environment)));
  }

  const std::string first = root + "/first";
  const std::string second = root + "/second";
};

TEST_CASE_METHOD(IncrementRig, "a backup after 1% has changed stores at most 5%, and is whole") {
  options = {.write_buffer_bytes = kMiB,
             .rocksdb_options = "target_file_size_base=256K;max_bytes_for_level_base=1M"};
  Start("");
  std::mt19937_64 random(TestSeed());
  constexpr int kRows = 40'000;
  const auto change = [&](uint64_t row) {
    const std::string key = "row" + std::to_string(row);
    rows[key].clear();
    for (int word = 0; word < 4; ++word) rows[key] += std::to_string(random());
    if (!orders.Put(key, rows[key]).ok()) FAIL(key << " was not written");
  };
  for (int row = 0; row < kRows; ++row) change(row);
  REQUIRE_OK(store->Compact());
  REQUIRE_OK(store->Backup(first));
  for (int row = 0; row < kRows / 100; ++row) change(random() % kRows);

  const uint64_t read_before = store->GetStatistics().disk.bytes_read;
  REQUIRE_OK(store->Backup(second, {.since = first}));
  uint64_t all_bytes = 0;
  uint64_t own_bytes = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(second)) {
    all_bytes += file.file_size();
    if (file.hard_link_count() == 1) own_bytes += file.file_size();
  }
  CHECK(own_bytes * 20 <= all_bytes);
  CHECK((store->GetStatistics().disk.bytes_read - read_before) * 20 <= all_bytes);
  REQUIRE_OK(Store::Destroy(first));
  CheckRestores(second);
}

TEST_CASE_METHOD(IncrementRig, "shared files are restored to where they are placed now") {
  Start(near);
  REQUIRE_OK(store->Backup(first));
  REQUIRE_OK(orders.MoveTo(far));
  WriteFile();
  Store follower = Unwrap(Store::Open(path, FollowerOptions()));
  REQUIRE_OK((GENERATE(false, true) ? follower : *store).Backup(second, {.since = first}));
  CHECK(SharedFiles(second) == CountFiles(first, ".sst"));
  const int placed_files = CountFiles(far, ".sst");
  CheckRestores(second);
  CHECK(CountFiles(far, ".sst") == 2 * placed_files);
}

TEST_CASE_METHOD(IncrementRig, "a file is not shared for having the same name and size") {
  const bool blobs = GENERATE(false, true);
  options.compression = Compression::kNone;
  if (blobs) options.rocksdb_options += ";min_blob_size=0";
  Start("");
  const std::string fork = root + "/fork";
  REQUIRE_OK(store->Backup(fork));
  const auto go_on_from_fork = [&](const char* value) {
    store.reset();
    REQUIRE_OK(Store::Destroy(path));
    REQUIRE_OK(Store::Restore(fork, path));
    Open();
    REQUIRE_OK(orders.Put("history", rows["history"] = value));
  };
  go_on_from_fork("one");
  REQUIRE_OK(store->Backup(first));
  go_on_from_fork("two");
  REQUIRE_OK(store->Backup(second, {.since = first}));
  for (const auto& [name, contents] : FilesOf(second, blobs ? ".blob" : ".sst")) {
    REQUIRE(fs::exists(first + "/" + name));
  }
  CHECK(SharedFiles(second) == CountFiles(fork, ".sst"));
  CHECK(SharedFiles(second, ".blob") == CountFiles(fork, ".blob"));
  CheckRestores(second);
}

TEST_CASE_METHOD(IncrementRig, "a file that was tampered with in the earlier backup is copied") {
  Start("");
  REQUIRE_OK(store->Backup(first));
  const Rows files = FilesOf(first, ".sst");
  const fs::path victim = first + "/" + files.begin()->first;
  const fs::file_time_type made = fs::last_write_time(victim);
  SECTION("deleted") { fs::remove(victim); }
  SECTION("cut") {
    fs::resize_file(victim, 100);
    fs::last_write_time(victim, made);
  }
  SECTION("overwritten") {
    WriteWholeFile(victim, std::string(files.begin()->second.size(), 'x'));
    fs::last_write_time(victim, made + std::chrono::hours(1));
  }
  SECTION("opened to all") { fs::permissions(victim, fs::perms::all); }
  REQUIRE_OK(store->Backup(second, {.since = first}));
  CHECK(SharedFiles(second) == std::ssize(files) - 1);
  CheckRestores(second);
}

TEST_CASE_METHOD(IncrementRig, "only a finished backup can be the earlier one") {
  Start("");
  for (const std::string& since : {first, path, second}) {
    const Status status = store->Backup(second, {.since = since});
    CHECK(status.not_found());
    CHECK_CONTAINS(status.message(), since);
    CHECK_FALSE(fs::exists(second));
  }
}

TEST_CASE_METHOD(IncrementRig, "a backup reports its progress, counts its reads and can be ended") {
  Start(near);
  REQUIRE_OK(store->Flush());
  const DiskStatistics before = store->GetStatistics().disk;
  std::vector<uint64_t> done;
  uint64_t total = 0;
  const auto note = [&](uint64_t done_bytes, uint64_t total_bytes) {
    done.push_back(done_bytes);
    total = total_bytes;
    return true;
  };
  REQUIRE_OK(store->Backup(first, {.progress = note}));
  CHECK((std::ranges::is_sorted(done) && done.front() == 0 && done.back() == total));
  uint64_t table_bytes = 0;
  for (const auto& [name, contents] : FilesOf(first, ".sst")) table_bytes += contents.size();
  CHECK(total > table_bytes);
  const DiskStatistics after = store->GetStatistics().disk;
  CHECK(after.bytes_read - before.bytes_read == table_bytes);
  CHECK(after.background_reads - before.background_reads == after.reads - before.reads);

  const Rows files = FilesOf(first);
  for (int calls = 0;; ++calls) {
    const auto cancel = [left = calls](uint64_t, uint64_t) mutable { return left-- > 0; };
    const Status status = store->Backup(second, {.since = first, .progress = cancel});
    if (status.ok() && calls > 0) break;
    REQUIRE(status.code() == StatusCode::kCancelled);
    REQUIRE_FALSE(fs::exists(second));
  }
  CHECK(FilesOf(first) == files);
}

TEST_CASE_METHOD(IncrementRig, "a restore reports its progress, and leaves nothing if cancelled") {
  Start("");
  REQUIRE_OK(store->Backup(first));
  for (int calls = 0;; ++calls) {
    std::pair<uint64_t, uint64_t> last;
    const auto cancel = [&last, left = calls](uint64_t done_bytes, uint64_t total_bytes) mutable {
      CHECK((last.first <= done_bytes && done_bytes <= total_bytes));
      last = {done_bytes, total_bytes};
      return left-- > 0;
    };
    const Status status = Store::Restore(first, second, {.progress = cancel});
    if (status.ok()) {
      CHECK((calls > 2 && last.first == last.second && last.first > 0));
      break;
    }
    REQUIRE(status.code() == StatusCode::kCancelled);
    REQUIRE_FALSE(fs::exists(second));
  }
}

TEST_CASE_METHOD(IncrementRig, "a backup waits for its rate limit, and can be ended meanwhile") {
  Start("");
  REQUIRE_OK(store->Flush());
  const uint64_t reads = store->GetStatistics().disk.reads;
  const auto cancel = [left = 4](uint64_t, uint64_t) mutable { return --left > 0; };
  CHECK(CodeOf(store->Backup(first, {.bytes_per_second = 1, .progress = cancel})) ==
        StatusCode::kCancelled);
  CHECK(store->GetStatistics().disk.reads == reads);
  REQUIRE_OK(store->Backup(first, {.bytes_per_second = kMiB}));
  CheckRestores(first);
}

}  // namespace
}  // namespace warmstone
