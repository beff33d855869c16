// What the flash cache leaves alone, and what it leaves behind, on a device that it has claimed.
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "cache/flash_admin.h"
#include "device/file_io.h"
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"
#include "test/support/loop_device.h"

namespace warmstone {
namespace {

constexpr uint64_t kDiskBytes = 8 * kMiB;
constexpr std::string_view kRaidMagic = "\xfc\x4e\x2b\xa9";

// A cache on all of a loop device.
struct ClaimedDisk {
  static std::string BlankImage(const std::string& path) {
    WriteWholeFile(path, std::string(kDiskBytes, '\0'));
    return path;
  }

  bool Claim() {
    if (loop.path.empty()) {
      WARN("skipped: losetup cannot make a loop device here");
      return false;
    }
    REQUIRE(Unwrap(FormatFlash({loop.path, 0}, false)));
    rig.options.devices = {{loop.path, kDiskBytes}};
    return true;
  }

  void Sign(uint64_t offset, std::string_view bytes) const {
    const Descriptor disk(::open(loop.path.c_str(), O_WRONLY | O_SYNC | O_CLOEXEC));
    REQUIRE(::pwrite(disk.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
            std::ssize(bytes));
  }

  void CheckLeftAlone(StatusCode code) {
    const std::string before = ReadWholeFile(image);
    CHECK(rig.TryOpen().code() == code);
    CHECK(FormatFlash({loop.path, 0}, false).status().code() == code);
    CHECK(ClearFlash(loop.path).code() == code);
    CacheRig other;
    other.Open();
    CHECK(other->AddDevice({loop.path, kDiskBytes}).code() == code);
    CHECK((ReadWholeFile(image) == before));
  }

  ScratchDirectory scratch;
  const std::string image = BlankImage(scratch / "disk");
  const LoopDevice loop{image};
  CacheRig rig;
};

void CacheRepeated(CacheRig& rig, std::string_view word, uint64_t count) {
  std::string value;
  while (value.size() < 4000) value += word;
  rig.Open();
  for (uint64_t id = 0; id < count; ++id) {
    REQUIRE(rig.Offer(EntryKind::kBlock, id, value, {.may_wait = true}));
    rig->RunBackgroundWork();
  }
  rig.Close();
}

TEST_CASE_METHOD(ClaimedDisk,
                 "A former cache that somebody has signed since is taken only by force") {
  using Mark = std::pair<uint64_t, std::string_view>;
  const auto [offset, magic] = GENERATE(
      Mark(510, "\x55\xaa"), Mark(512, "LABELONE"), Mark(1080, "\x53\xef"), Mark(4096, kRaidMagic),
      Mark(kDiskBytes - 8192, kRaidMagic), Mark(kDiskBytes - 65536, kRaidMagic),
      Mark(65600, "_BHRfS_M"), Mark(65526, "SWAPSPACE2"));
  INFO("at " << offset);
  if (!Claim()) return;
  CacheRepeated(rig, "cached", 100);
  Sign(offset, magic);
  CheckLeftAlone(StatusCode::kAlreadyExists);
  CHECK(InspectFlash(loop.path).status().code() == StatusCode::kAlreadyExists);

  CHECK(Unwrap(FormatFlash({loop.path, 0}, true)));
  REQUIRE_OK(rig.TryOpen());
  CHECK(rig.statistics().devices_working == 1);
}

TEST_CASE_METHOD(ClaimedDisk, "A cache with stray bytes in its first page is done without") {
  if (!Claim()) return;
  Sign(2000, "stray");
  const std::string before = ReadWholeFile(image);
  rig.options.required = false;
  REQUIRE_OK(rig.TryOpen());
  CHECK(rig.statistics().devices_working == 0);
  rig.Close();
  CHECK((ReadWholeFile(image) == before));
  rig.options.required = true;
  CheckLeftAlone(StatusCode::kCorruption);

  CHECK(Unwrap(FormatFlash({loop.path, 0}, true)));
  REQUIRE_OK(rig.TryOpen());
  CHECK(rig.statistics().devices_working == 1);
}

TEST_CASE_METHOD(ClaimedDisk, "A former cache that has become swap space is left alone") {
  if (!Claim()) return;
  if (RunProgram({"mkswap", loop.path}).exit_status != 0) {
    WARN("skipped: mkswap does not work here");
    return;
  }
  CheckLeftAlone(StatusCode::kAlreadyExists);
}

TEST_CASE_METHOD(ClaimedDisk, "A device that is held, as by a mount, is left alone even by force") {
  if (!Claim()) return;
  const Descriptor holder(::open(loop.path.c_str(), O_RDONLY | O_EXCL | O_CLOEXEC));
  REQUIRE(holder.get() >= 0);
  CheckLeftAlone(StatusCode::kBusy);
  CHECK(FormatFlash({loop.path, 0}, true).status().code() == StatusCode::kBusy);
}

TEST_CASE_METHOD(ClaimedDisk, "Neither a cached value nor a damaged byte passes for a signature") {
  if (!Claim()) return;
  std::string value;
  while (value.size() < 31'000) value += "_BHRfS_M";
  rig.Open();
  REQUIRE(rig.Offer(EntryKind::kBlock, 0, value));
  REQUIRE(rig.Offer(EntryKind::kBlock, 1, value));
  rig.Close();
  CHECK(ReadWholeFile(image).find("_BHRfS_M") == std::string::npos);
  Sign(2000, "\x01");
  CHECK(!Unwrap(FormatFlash({loop.path, 0}, false)));
  rig.Open();
  CHECK(rig.statistics().entries == 2);
}

TEST_CASE_METHOD(ClaimedDisk,
                 "Clearing leaves only the header of a block device, whatever its past") {
  if (!Claim()) return;
  CacheRepeated(rig, "secret", 1800);
  rig.options.devices[0].size_bytes = kDiskBytes / 2;
  CacheRepeated(rig, "secret", 1);
  if (GENERATE(false, true)) Sign(33, "damage");
  REQUIRE(ReadWholeFile(image).find_first_not_of('\0', kDiskBytes * 3 / 4) != std::string::npos);
  REQUIRE_OK(ClearFlash(loop.path));
  CHECK(ReadWholeFile(image).find_last_not_of('\0') < 40);
  rig.Open();
  CHECK(rig.statistics().devices_working == 1);
}

TEST_CASE_METHOD(ClaimedDisk, "A block device of the unencrypted format is wiped to its end") {
  if (!Claim()) return;
  rig.options.devices[0].size_bytes = kDiskBytes / 2;
  Sign(16, "\x01");
  Sign(kDiskBytes * 3 / 4, "in the clear");
  if (GENERATE(false, true)) {
    rig.Open();
    rig.Close();
  } else {
    REQUIRE(Unwrap(FormatFlash({loop.path, 0}, false)));
  }
  CHECK(ReadWholeFile(image).find("in the clear") == std::string::npos);
}

TEST_CASE("Clearing leaves only the header of a flash file, under any of its names") {
  CacheRig rig;
  CacheRepeated(rig, "secret", 100);
  const std::string alias = rig.directory / "alias";
  std::filesystem::create_hard_link(rig.FlashFile(), alias);
  REQUIRE(ReadWholeFile(alias).find_last_not_of('\0') > 400'000);
  REQUIRE_OK(ClearFlash(rig.options.devices[0].path));
  CHECK(ReadWholeFile(alias).find_last_not_of('\0') < 40);
}

}  // namespace
}  // namespace warmstone
