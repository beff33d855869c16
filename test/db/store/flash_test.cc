// A store with its flash tier.

#include <sys/mount.h>

#include <filesystem>
#include <string>
#include <vector>

#include "test/db/store_helpers.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

constexpr int kKeys = 400;

// Each row has a block to itself.
void Fill(Store& store, const Table& table, char filler) {
  for (int i = 0; i < kKeys; ++i)
    REQUIRE_OK(table.Put(std::to_string(i), std::string(600, filler)));
  REQUIRE_OK(store.Flush());
}

// Reads every row, and returns how often that read the disk.
uint64_t DiskReadsToCheck(const Store& store, const Table& table, char filler) {
  const uint64_t before = store.GetStatistics().disk.reads;
  for (int i = 0; i < kKeys; ++i) {
    REQUIRE(Unwrap(table.Get(std::to_string(i * 149 % kKeys))) == std::string(600, filler));
  }
  return store.GetStatistics().disk.reads - before;
}

struct FlashPlace {
  FlashPlace() { options.block_bytes = 512; }

  ScratchDirectory scratch;
  std::string path = scratch / "db";
  Options options = WithFlash(scratch / "flash");
};

TEST_CASE_METHOD(FlashPlace, "flash serves reads after a restart, as each table's policy allows") {
  {
    Store store = Unwrap(Store::Open(path, options));
    const Table uncached = Unwrap(store.CreateTable("uncached", {CachePolicy::kNone}));
    for (const Table& table : {store.default_table(), uncached}) {
      Fill(store, table, 'a');
      DiskReadsToCheck(store, table, 'a');
    }
    REQUIRE_OK(store.Close());
    CHECK(store.GetStatistics().flash.bytes_written > 0);
    CHECK(store.GetStatistics().disk.bytes_written > 0);
  }
  const Store store = Unwrap(Store::Open(path, options));
  CHECK(DiskReadsToCheck(store, store.default_table(), 'a') < kKeys / 10);
  CHECK(store.GetStatistics().flash.hits > kKeys / 2);
  CHECK(DiskReadsToCheck(store, Unwrap(store.OpenTable("uncached")), 'a') >= kKeys / 2);
}

TEST_CASE_METHOD(FlashPlace, "flash may live inside the store, and outlive it") {
  options.flash.devices[0].path = path + "/flash";
  for (const char filler : {'a', 'b'}) {
    Store store = Unwrap(Store::Open(path, options));
    Fill(store, store.default_table(), filler);
    DiskReadsToCheck(store, store.default_table(), filler);
    CHECK(store.GetStatistics().flash.devices_working == 1);
    REQUIRE_OK(store.Close());
    REQUIRE_OK(Store::Destroy(path));
    REQUIRE_OK(Store::Destroy(path));
  }
}

TEST_CASE_METHOD(FlashPlace, "a refused flash path creates no store") {
  WriteWholeFile(scratch / "flash", "precious");
  CHECK(CodeOf(Store::Open(path, options)) == StatusCode::kAlreadyExists);
  CHECK(ReadWholeFile(scratch / "flash") == "precious");
  CHECK_FALSE(fs::exists(path));
}

TEST_CASE_METHOD(FlashPlace, "unusable flash is reported in both logs, or fails the open") {
  const std::string unusable = scratch / "no/parent";
  options.flash.devices[0].path = unusable;
  options.flash.required = true;
  CHECK_CONTAINS(MessageOf(Store::Open(path, options)), unusable);
  CHECK_FALSE(fs::exists(path));

  std::string errors;
  options.flash.required = false;
  options.log = [&](LogLevel level, std::string_view line) {
    if (level == LogLevel::kError) errors += line;
  };
  REQUIRE_OK(Unwrap(Store::Open(path, options)).Put("key", "value"));
  CHECK_CONTAINS(errors, unusable);
  CHECK_CONTAINS(ReadWholeFile(path + "/LOG"), unusable);
}

// A file system that refuses direct I/O. Only root can mount one.
struct RamFileSystem {
  explicit RamFileSystem(std::string at) : path(std::move(at)) {
    fs::create_directory(path);
    mounted = ::mount("none", path.c_str(), "ramfs", 0, nullptr) == 0;
  }
  ~RamFileSystem() {
    if (mounted) ::umount2(path.c_str(), MNT_DETACH);
  }
  const std::string path;
  bool mounted = false;
};

TEST_CASE_METHOD(FlashPlace, "flash works without direct I/O, and is left out once read-only") {
  const RamFileSystem ram(scratch / "ram");
  if (!ram.mounted) {
    WARN("skipped: cannot mount a ramfs here");
    return;
  }
  options.flash.devices[0].path = ram.path + "/flash";
  Store store = Unwrap(Store::Open(path, options));
  Fill(store, store.default_table(), 'a');
  DiskReadsToCheck(store, store.default_table(), 'a');
  REQUIRE_OK(store.Close());
  store = Unwrap(Store::Open(path, options));
  CHECK(DiskReadsToCheck(store, store.default_table(), 'a') < kKeys / 10);
  REQUIRE_OK(store.Close());

  REQUIRE(::mount(nullptr, ram.path.c_str(), nullptr, MS_REMOUNT | MS_RDONLY, nullptr) == 0);
  store = Unwrap(Store::Open(path, options));
  CHECK(DiskReadsToCheck(store, store.default_table(), 'a') >= kKeys / 2);
  CHECK_CONTAINS(store.GetStatistics().flash.last_error, "Read-only file system");
}

TEST_CASE_METHOD(FlashPlace, "a follower needs flash of its own") {
  Store writer = Unwrap(Store::Open(path, options));
  const Status shared = Store::Open(path, FollowerOptions(options)).status();
  CHECK(shared.code() == StatusCode::kBusy);
  CHECK_CONTAINS(shared.message(), scratch / "flash");

  Store follower = Unwrap(Store::Open(path, FollowerOptions(WithFlash(scratch / "own"))));
  for (const char filler : {'a', 'b'}) {
    Fill(writer, writer.default_table(), filler);
    REQUIRE_OK(follower.CatchUp());
    CHECK(DiskReadsToCheck(follower, follower.default_table(), filler) >= kKeys / 2);
    CHECK(DiskReadsToCheck(follower, follower.default_table(), filler) < kKeys / 10);
  }
  CHECK(follower.GetStatistics().flash.rows == 0);
}

}  // namespace
}  // namespace warmstone
