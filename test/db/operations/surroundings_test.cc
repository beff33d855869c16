// What changes around an open store: the limit on file size, the working directory, and links.
#include <sys/resource.h>

#include <filesystem>

#include "test/db/operations/rig.h"

namespace warmstone {
namespace {

// Puts the process back as it was. SIGXFSZ keeps its default, and would end the test program.
struct SurroundingsRig : OperationsRig {
  SurroundingsRig() { getrlimit(RLIMIT_FSIZE, &usual_limit); }
  ~SurroundingsRig() {
    setrlimit(RLIMIT_FSIZE, &usual_limit);
    std::error_code ignored;
    std::filesystem::current_path(usual_directory, ignored);
  }

  void LimitFilesTo(rlim_t bytes) const {
    const rlimit limit{bytes, usual_limit.rlim_max};
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  }

  rlimit usual_limit{};
  const std::filesystem::path usual_directory = std::filesystem::current_path();
};

TEST_CASE_METHOD(SurroundingsRig,
                 "an old flash file above the limit on file size is done without") {
  Load(100);
  const FlashDevice device = options.flash.devices[0];
  LimitFilesTo(6 * kMiB);
  Reopen();
  CHECK(flash().devices_working == 0);
  CHECK_CONTAINS(flash().last_error, "RLIMIT_FSIZE");
  CHECK(CostOfGets(0, 100) > 0);

  REQUIRE_OK(store->DropFlashDevice(device.path));
  CHECK_CONTAINS(MessageOf(store->AddFlashDevice(device)), "RLIMIT_FSIZE");
  REQUIRE_OK(store->AddFlashDevice({device.path, 6 * kMiB}));
  CHECK(Unwrap(table.Warm()).complete());
}

TEST_CASE_METHOD(SurroundingsRig,
                 "a limit on file size that is lowered beneath open flash costs only warmth") {
  Load(3000);
  LimitFilesTo(2 * kMiB);
  REQUIRE_OK(table.Warm());
  CHECK(flash().io_errors > 0);
  CHECK_CONTAINS(flash().last_error, "RLIMIT_FSIZE");
  CostOfGets(0, 3000);
  REQUIRE_OK(store->Close());
}

TEST_CASE_METHOD(SurroundingsRig,
                 "a log, table file or copy that would pass the limit on file size is an error") {
  options.flash = {};
  options.rocksdb_options = "";
  Load(3000);
  REQUIRE_OK(store->Backup(scratch / "backup"));
  LimitFilesTo(2 * kMiB);
  Status status;
  SECTION("log") { status = table.Put("large", std::string(3 * kMiB, 'x')); }
  SECTION("table file") {
    Fill(table, 0, 10);
    status = store->Compact();
  }
  SECTION("backup") { status = store->Backup(scratch / "second"); }
  SECTION("restore") { status = Store::Restore(scratch / "backup", scratch / "restored"); }
  CHECK(status.code() == StatusCode::kIoError);
  CHECK_CONTAINS(status.message(), "RLIMIT_FSIZE");

  LimitFilesTo(usual_limit.rlim_cur);
  Reopen();
  CostOfGets(0, 3000);
}

TEST_CASE_METHOD(SurroundingsRig,
                 "a flash path keeps its meaning through chdir and a repointed link") {
  namespace fs = std::filesystem;
  fs::create_directories(scratch / "first/in");
  fs::create_directories(scratch / "second/in");
  fs::create_directory_symlink("first", scratch / "link");
  const bool relative = GENERATE(false, true);
  const std::string given = relative ? "in/flash" : scratch / "link/in/flash";
  fs::current_path(scratch / "first");
  options.flash.devices[0].path = given;
  Load(100);

  fs::current_path(scratch / "second");
  fs::remove(scratch / "link");
  fs::create_directory_symlink("second", scratch / "link");
  CHECK(flash().by_device.at(0).path == given);
  CHECK(CodeOf(store->DropFlashDevice(scratch / "second/in/flash")) == StatusCode::kNotFound);
  CHECK_CONTAINS(MessageOf(store->AddFlashDevice({scratch / "first/in/flash", 8 * kMiB})), "twice");
  REQUIRE_OK(store->AddFlashDevice({scratch / "second/in/flash", 8 * kMiB}));

  const std::vector<std::string> spellings = {given, given + "/", scratch / "first/in/flash"};
  REQUIRE_OK(store->DropFlashDevice(spellings.at(GENERATE(0U, 1U, 2U))));
  REQUIRE(flash().by_device.size() == 1);
  CHECK(flash().by_device[0].path == scratch / "second/in/flash");
  REQUIRE_OK(Store::Open(scratch / "other", WithFlash(scratch / "first/in/flash")));
}

}  // namespace
}  // namespace warmstone
