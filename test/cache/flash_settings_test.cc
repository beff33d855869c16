#include "cache/flash_settings.h"

#include <filesystem>

#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

FlashOptions Parsed(const std::string& settings) { return Unwrap(FlashOptions::Parse(settings)); }

std::string Refusal(const std::string& settings) {
  const Status status = FlashOptions::Parse(settings).status();
  CHECK(status.code() == StatusCode::kInvalidArgument);
  return status.message();
}

TEST_CASE("Every setting reaches its option") {
  const FlashOptions options = Parsed(
      "id=warmstone; path = /a, /b ;size=64M,1.5G;index_memory=1M;mode=Blocks;"
      "admission=second_hit;write_budget=20M/s;scans=never;required=true;");
  REQUIRE(options.devices.size() == 2);
  CHECK(options.devices[0].path == "/a");
  CHECK(options.devices[0].size_bytes == 64 * kMiB);
  CHECK(options.devices[1].path == "/b");
  CHECK(options.devices[1].size_bytes == 1536 * kMiB);
  CHECK(options.index_memory_bytes == kMiB);
  CHECK(options.mode == FlashMode::kBlocks);
  CHECK(options.admission == Admission::kSecondHit);
  CHECK(options.write_budget_bytes_per_second == 20 * kMiB);
  CHECK(options.scans == ScanPolicy::kNever);
  CHECK(options.required);
}

TEST_CASE("No settings, or empty ones, mean no flash") {
  FlashSettings empty;
  for (const FlashSettingInfo& setting : kFlashSettings) empty.emplace_back(setting.name, "");
  CHECK(Unwrap(ParseFlashSettings(empty)).devices.empty());
  CHECK(Parsed("").devices.empty());
  CHECK_FALSE(Parsed("required=0").required);
}

TEST_CASE("Pairs carry paths that a settings string cannot, and the later value counts") {
  const FlashOptions options =
      Unwrap(ParseFlashSettings({{"path", "/a;b=c"}, {"size", "4M"}, {"size", "8M"}}));
  REQUIRE(options.devices.size() == 1);
  CHECK(options.devices[0].path == "/a;b=c");
  CHECK(options.devices[0].size_bytes == 8 * kMiB);
}

TEST_CASE("A write budget becomes bytes a second") {
  const auto budget = [](const std::string& rate) {
    return Parsed("write_budget=" + rate + ";path=/a,/b;size=100G").write_budget_bytes_per_second;
  };
  CHECK(budget("500G/day") == 500 * kGiB / 86400);
  CHECK(budget("60 MiB / min") == kMiB);
  CHECK(budget("3dwpd") == 600 * kGiB / 86400);
  CHECK(budget("0.3 DWPD") == 60 * kGiB / 86400);
  CHECK(budget("unlimited") == 0);
}

TEST_CASE("A bad setting is refused with its name and what to do") {
  const std::string device = "path=/a;size=1G;";
  CHECK_CONTAINS(Refusal("szie=1G"), "did you mean 'size'?");
  CHECK_CONTAINS(Refusal("mode=blokcs"), "mode: unknown mode 'blokcs'; did you mean 'blocks'?");
  CHECK_CONTAINS(Refusal("required=maybe"), "required: unknown value");
  CHECK_CONTAINS(Refusal("id=other"), "id: 'other'");
  CHECK_CONTAINS(Refusal("/mnt/flash"), "name=value");
  CHECK_CONTAINS(Refusal("path=/a"), "size: missing");
  CHECK_CONTAINS(Refusal("size=1G"), "path: missing");
  CHECK_CONTAINS(Refusal("path=/a,;size=1G"), "path: '' is not a path");
  CHECK_CONTAINS(Refusal("path=/a,/b,/c;size=1G,2G"), "one for each path");
  CHECK_CONTAINS(Refusal("path=/a;size=-1G"), "size: '-1G' is negative");
  CHECK_CONTAINS(Refusal(device + "path=/b"), "path: given twice");
  CHECK_CONTAINS(Refusal(device + "write_budget=20M"), "write_budget: '20M' is not a rate");
  CHECK_CONTAINS(Refusal(device + "write_budget=-3dwpd"), "is not a rate");
  CHECK_CONTAINS(Refusal(device + "write_budget=1G/dya"), "did you mean 'day'?");
  CHECK_CONTAINS(Refusal(device + "write_budget=1K/day"), "under a byte a second");
}

TEST_CASE("Each limit is allowed, and one past it is refused") {
  CHECK_OK(FlashOptions::Parse("path=/a,/b;size=4M,16T;index_memory=256K"));
  CHECK_CONTAINS(Refusal("path=/a;size=4194303"), "4 MiB to 16 TiB");
  CHECK_CONTAINS(Refusal("path=/a;size=17592186044417"), "4 MiB to 16 TiB");
  CHECK_CONTAINS(Refusal("index_memory=262143"), "256 KiB");
  std::string settings = "size=4M;path=/0";
  for (int i = 1; i < 16; ++i) settings.append(",/").append(std::to_string(i));
  CHECK(Parsed(settings).devices.size() == 16);
  CHECK_CONTAINS(Refusal(settings + ",/16"), "limit of 16");
}

TEST_CASE("One path is refused twice under any spelling") {
  const ScratchDirectory scratch;
  std::filesystem::create_directory_symlink(scratch.path(), scratch / "link");
  for (const char* other : {"flash", "flash/", "./flash", "link/flash"}) {
    FlashOptions options;
    options.devices = {{scratch / "flash", kGiB}, {scratch / other, kGiB}};
    CHECK_CONTAINS(ValidateFlashOptions(options).message(), "given twice");
  }
}

TEST_CASE("The index's default memory follows the flash size") {
  CHECK(IndexMemoryBytes(Parsed("path=/a;size=4M")) == 4 * kMiB);
  CHECK(IndexMemoryBytes(Parsed("path=/a,/b;size=512M")) == 64 * kMiB);
  CHECK(IndexMemoryBytes(Parsed("path=/a;size=16G")) == 256 * kMiB);
  CHECK(IndexMemoryBytes(Parsed("path=/a;size=1T")) == 8 * kGiB);
  CHECK(IndexMemoryBytes(Parsed("path=/a;size=1T;index_memory=1M")) == kMiB);
}

TEST_CASE("Names and enumerators agree both ways") {
  const auto check = [](auto parse, auto value, const std::string& name) {
    CHECK(std::string(NameOf(value)) == name);
    CHECK(Unwrap(parse(name)) == value);
  };
  check(ParseFlashMode, FlashMode::kAuto, "auto");
  check(ParseFlashMode, FlashMode::kVictim, "victim");
  check(ParseAdmission, Admission::kAll, "all");
  check(ParseScanPolicy, ScanPolicy::kAlways, "always");
  check(ParseCachePolicy, CachePolicy::kKeep, "keep");
  check(ParseCachePolicy, CachePolicy::kNone, "none");
}

}  // namespace
}  // namespace warmstone
