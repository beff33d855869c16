// What is made for a store is its owner's, and no more open than the store.

#include "device/permissions.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "test/tools/tool_rig.h"

namespace warmstone {
namespace {

struct PermissionsRig : ToolRig {
  // What `find` prints of each entry under `paths`, without repeats.
  std::string Kinds(const std::string& paths, const std::string& format) const {
    return Shell(0, "find " + paths + " -printf '" + format + "\\n' | sort -u | xargs");
  }

  static bool SkippedWithoutRoot() {
    if (::geteuid() != 0) WARN("skipped: it needs root");
    return ::geteuid() != 0;
  }

  const std::string spread =
      "$w tables move db default ssd && $w put db c d && $w compact db && $w backup db backup && "
      "$w restore backup restored && $w dump db rows";
};

TEST_CASE_METHOD(PermissionsRig, "what leaves a store is for those who can read the store") {
  const auto [change, modes] = GENERATE(table<std::string, std::string>({
      {"chmod 700 db", "d700 f600\n"},
      {"chmod 750 db", "d750 f640\n"},
      {"chmod 600 db/*", "d700 f600\n"},
      {"chmod 700 .", "d700 f600\n"},
      {"chmod 710 .", "d750 f640\n"},
  }));
  CAPTURE(change);
  Shell(0, "umask 022; chmod 755 . && $w put db a b && " + change);
  if (modes == "d750 f640\n" &&
      Unwrap(ReadPermissions(std::filesystem::canonical(db))).outside.mode == 0600) {
    WARN("skipped: a directory above the scratch directory is closed to its group");
    return;
  }
  Shell(0, "umask 0; " + spread);
  CHECK(Kinds("ssd backup restored rows ! -type l", "%y%m") == modes);
}

TEST_CASE_METHOD(PermissionsRig, "new files are like those that are there") {
  Shell(0, "umask 077; $w put db a b; umask 022; $w put db c d && $w compact db");
  REQUIRE_OK(Unwrap(Store::Open(db)).Put("e", "f"));
  CHECK(Kinds("db -type f", "%m") == "600\n");
}

TEST_CASE_METHOD(PermissionsRig, "a placement directory is closed when its store has been") {
  Shell(0, "$w put db a b && $w tables move db default ssd && chmod 755 ssd/* && chmod 700 db");
  REQUIRE_OK(Store::Open(db));
  CHECK(Kinds("ssd/* -type d", "%m") == "700\n");
}

TEST_CASE_METHOD(PermissionsRig, "what root makes for a store is the owner's") {
  if (SkippedWithoutRoot()) return;
  Shell(0, "$w put db a b && chown -R 4321:8765 db");
  const bool roots_directory = GENERATE(false, true);
  if (roots_directory) Shell(0, "chown 0 db && chmod 770 db");
  Shell(0, "mkdir restored && " + spread +
               " && $w tables create db t --flash_path=flash --flash_size=8M");
  {
    Options options = WithFlash(scratch / "flash");
    options.rocksdb_options = "WAL_ttl_seconds=1000;db_log_dir=" + scratch / "info";
    Store store = Unwrap(Store::Open(db, options));
    REQUIRE_OK(store.AddFlashDevice({scratch / "flash2", 8 * kMiB}));
    BulkLoad load = store.default_table().NewBulkLoad();
    REQUIRE_OK(load.Add("x", "y"));
    REQUIRE_OK(load.Commit());
    REQUIRE_OK(store.Put("e", "f"));
    REQUIRE_OK(store.Flush());
  }
  REQUIRE_OK(Store::Open(scratch / "restored", {.wal_directory = scratch / "log"}));
  CHECK(Kinds("db/* ssd backup restored rows flash flash2 info log", "%U") == "4321\n");
  CHECK(Kinds("db/*", "%G") == "8765\n");
}

TEST_CASE_METHOD(PermissionsRig, "a restore belongs to the user whose directory it fills") {
  if (SkippedWithoutRoot()) return;
  Shell(0,
        "$w put db a b && $w tables move db default ssd && $w backup db backup && rm -r ssd && "
        "install -d -o 4321 -g 8765 restored && $w restore backup restored");
  CHECK(Kinds("restored ssd", "%U:%G") == "4321:8765\n");
}

}  // namespace
}  // namespace warmstone
