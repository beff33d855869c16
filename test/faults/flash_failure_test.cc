// Flash that is damaged, hangs, fills up or has awkward sizes costs speed, and nothing else.

#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "cache/format/layout.h"
#include "test/faults/checked_store.h"
#include "test/faults/every_mode.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Works the store, with time passing fast, until its background threads have made `done` true.
void WorkUntil(CheckedStore& test, const std::function<bool()>& done) {
  while (!done()) {
    Must(test.Fill());
    Must(test.GetAll());
    test.clock.Skip(1min);
    std::this_thread::sleep_for(20ms);
  }
}

bool Complained(const CheckedStore& test, std::string_view words) {
  for (const std::string& line : test.complaints()) {
    if (line.find(words) != std::string::npos &&
        line.find(test.flash_path()) != std::string::npos) {
      return true;
    }
  }
  return false;
}

enum Damage { kFlipInValues, kFlipEverywhere, kZero, kTruncate, kDelete };

// Only an item's own checksum can tell.
void FlipInValues(std::string& bytes) {
  const Layout layout = DecodeHeader(bytes).layout.value();
  for (uint32_t slot = 0; slot < layout.slot_count(); ++slot) {
    const std::string_view region(&bytes[layout.SlotOffset(slot)], layout.region_bytes());
    const auto header = DecodeRegionHeader(region, slot, layout.region_bytes());
    if (!header) continue;
    ForEachItem(
        region, {header->stamp, kRegionHeaderBytes}, [&](const Item& item, uint32_t offset) {
          bytes[layout.SlotOffset(slot) + offset + kItemHeaderBytes + item.body.size() - 1] ^= 4;
        });
  }
}

void DoDamage(Damage damage, const std::string& file) {
  std::string bytes = ReadWholeFile(file);
  if (damage == kTruncate) return fs::resize_file(file, 10'000);
  if (damage == kDelete) return static_cast<void>(fs::remove(file));
  if (damage == kZero) bytes.assign(bytes.size(), '\0');
  if (damage == kFlipEverywhere) {
    for (size_t at = 0; at < bytes.size(); at += 509) bytes[at] ^= 4;
  }
  if (damage == kFlipInValues) FlipInValues(bytes);
  std::fstream(file, std::ios::in | std::ios::out | std::ios::binary) << bytes;
}

TEST_CASE("damaged flash changes no answer, open or closed, and is warm again afterwards") {
  CheckedStore test(EveryMode());
  const Damage damage = GENERATE(kFlipInValues, kFlipEverywhere, kZero, kTruncate, kDelete);
  const bool closed = GENERATE(false, true);
  CAPTURE(damage, closed);
  test.Warm();
  if (closed) REQUIRE_OK(test.Close());
  DoDamage(damage, test.flash_file());
  if (closed) REQUIRE_OK(test.Open());
  CHECK_OK(test.CheckAll());
  if (damage != kDelete) {
    CHECK(test.complaints().size() + test.flash_statistics().io_errors > 0);
  }
  test.Warm();
}

TEST_CASE("with flash hung, reads finish from disk, writes go on, and the store closes") {
  CheckedStore test(EveryMode());
  const DeviceCall call = GENERATE(DeviceCall::kAny, DeviceCall::kWrite);
  CAPTURE(call);
  test.Warm();
  test.environment.flash.io_timeout = 100ms;
  REQUIRE_OK(test.Reopen());
  test.flash_faults.Add({.fault = Fault::kHang, .call = call, .times = kForGood});
  CHECK_OK(test.CheckAll());
  WorkUntil(test, [&] { return test.flash_statistics().devices_working == 0; });

  const uint64_t disk_reads = test.store->GetStatistics().disk.reads;
  REQUIRE_OK(test.Fill());
  CHECK_OK(test.CheckAll());
  CHECK(test.store->GetStatistics().disk.reads > disk_reads);
  CHECK_OK(test.Close());
  CHECK(test.flash_statistics().io_errors > 0);
  CHECK_CONTAINS(test.flash_statistics().last_error, test.flash_path());
  CHECK(Complained(test, "Timed out"));
}

TEST_CASE("a store opens, and opens again, while its flash hangs") {
  CheckedStore test(EveryMode());
  test.Warm();
  REQUIRE_OK(test.Close());
  test.environment.flash.io_timeout = 100ms;
  test.flash_faults.Add({.fault = Fault::kHang, .times = kForGood});
  for (int life = 0; life < 2; ++life) {
    REQUIRE_OK(test.Open());
    CHECK(test.flash_statistics().devices_working == 0);
    CHECK_OK(test.Put(life));
    CHECK_OK(test.CheckAll());
    CHECK_OK(test.Close());
  }
}

TEST_CASE("flash that fails, fills up or hangs is used again once it works") {
  CheckedStore test(EveryMode());
  const Fault fault = GENERATE(Fault::kIoError, Fault::kNoSpace, Fault::kHang);
  CAPTURE(fault);
  test.Warm();
  test.environment.flash.io_timeout = 200ms;
  REQUIRE_OK(test.Reopen());
  test.flash_faults.Add({.fault = fault, .times = kForGood});
  WorkUntil(test, [&] { return Complained(test, "until it works again"); });
  CHECK_OK(test.CheckAll());

  test.flash_faults.Heal();
  WorkUntil(test, [&] { return test.flash_statistics().devices_working == 1; });
  const FlashStatistics before = test.flash_statistics();
  WorkUntil(test, [&] {
    const FlashStatistics now = test.flash_statistics();
    return now.admitted > before.admitted && now.hits > before.hits &&
           now.bytes_written > before.bytes_written;
  });
  CHECK_OK(test.CheckAll());
}

TEST_CASE("flash keeps to an odd size while ten times that passes through, and shrinks") {
  constexpr uint64_t kOddBytes = 5 * kMiB + 777;
  CheckedStore test(EveryMode(), 1000);
  test.values.usual_bytes = 4000;
  test.options.dram_cache_bytes = 32 * kKiB;
  test.options.write_buffer_bytes = 16 * kMiB;
  test.options.flash.devices[0].size_bytes = kOddBytes;
  REQUIRE_OK(test.Open());
  WorkUntil(test, [&] { return test.flash_statistics().bytes_written > 10 * kOddBytes; });
  CHECK(fs::file_size(test.flash_file()) <= kOddBytes);

  test.options.flash.devices[0].size_bytes = 4 * kMiB;
  REQUIRE_OK(test.Reopen());
  CHECK(fs::file_size(test.flash_file()) <= 4 * kMiB);
  CHECK_OK(test.CheckAll());
}

TEST_CASE("values of awkward sizes come back, with direct reads and without") {
  CheckedStore test(EveryMode());
  test.options.direct_reads = GENERATE(false, true);
  test.options.dram_cache_bytes = 12 * kKiB;  // A block must fit to become a victim.
  constexpr std::array<size_t, 7> kSizes = {0, 1, 4095, 4096, 4097, 65'536, 5 * kMiB};
  const auto value_of = [](size_t bytes) {
    std::string value;
    for (int part = 0; value.size() < bytes; ++part)
      value += stress::Values{1, 4000}.Make(1, part, 1);
    return value.substr(0, bytes);
  };
  REQUIRE_OK(test.Open());
  for (const size_t bytes : kSizes) {
    REQUIRE_OK(test.store->Put(std::to_string(bytes), value_of(bytes)));
  }
  REQUIRE_OK(test.store->Flush());
  for (int round = 0; round < 4; ++round) {
    if (round == 2) REQUIRE_OK(test.Reopen());
    for (const size_t bytes : kSizes) {
      CAPTURE(bytes);
      CHECK((Unwrap(test.store->Get(std::to_string(bytes))) == value_of(bytes)));
    }
  }
  CHECK(test.flash_statistics().hits > 0);
}

}  // namespace
}  // namespace warmstone
