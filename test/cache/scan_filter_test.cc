#include "cache/scan_filter.h"

#include "test/support/catch.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kWindow = 1000;

// How many of the extents [first, first + count) are admitted.
uint64_t Scan(ScanFilter& filter, uint64_t first, uint64_t count, uint32_t reader = 0) {
  uint64_t admitted = 0;
  for (uint64_t position = 0; position < count; ++position) {
    admitted += filter.ShouldAdmit({Mix64(first + position + 1), reader, position}) ? 1 : 0;
  }
  return admitted;
}

TEST_CASE("a scan that fits is admitted when it repeats, on whichever thread") {
  ScanFilter filter(kWindow);
  CHECK(Scan(filter, 0, 900) == 0);
  CHECK(Scan(filter, 0, 900, GENERATE(0, 1)) >= 895);
}

TEST_CASE("a scan that does not fit is never admitted") {
  ScanFilter filter(kWindow);
  for (int pass = 0; pass < 5; ++pass) CHECK(Scan(filter, 0, kWindow + 1) == 0);
}

TEST_CASE("other scans in between count against the window, cached or not") {
  ScanFilter filter(kWindow);
  Scan(filter, 0, 100);
  SECTION("not cached") { Scan(filter, 5000, kWindow); }
  SECTION("cached") { filter.NoteHits(kWindow); }
  CHECK(Scan(filter, 0, 100) == 0);
  CHECK(Scan(filter, 0, 100) == 100);
}

TEST_CASE("a scan is not admitted if its room saves Gets more than the scan would gain") {
  ScanFilter filter(kWindow);
  Scan(filter, 0, 100);
  filter.NoteRent(2 / kScanBytesPerDiskRead);
  CHECK(Scan(filter, 0, 100) == 0);
  filter.NoteRent(2.5 / kScanBytesPerDiskRead);
  CHECK(Scan(filter, 0, 100) == 100);
}

TEST_CASE("one long scan close behind another is no repeat") {
  ScanFilter filter(kWindow);
  constexpr uint64_t kLag = 10;
  uint64_t admitted = 0;
  for (uint64_t position = 0; position < 10 * kWindow; ++position) {
    filter.ShouldAdmit({Mix64(position + kLag), 0, position + kLag});
    admitted += filter.ShouldAdmit({Mix64(position), 1, position}) ? 1 : 0;
  }
  CHECK(admitted <= 2 * kLag);
}

}  // namespace
}  // namespace warmstone
