#include <algorithm>
#include <atomic>
#include <bit>
#include <thread>
#include <vector>

#include "device/watchdog_device.h"
#include "test/device/scratch_device.h"
#include "test/support/fault_device.h"

namespace warmstone {
namespace {

constexpr size_t kPages = 64;

std::string Page(char fill) { return std::string(kPageBytes, fill); }

struct FailingFile {
  ScratchFile file{std::string(kPages * kPageBytes, '.')};
  FaultPlan plan{TestSeed()};
  std::unique_ptr<Device> device = plan.Wrap(file.Open());

  std::string PageAt(size_t page) const {
    return ReadOrError(*device, page * kPageBytes, kPageBytes);
  }
};

Status Call(Device& device, DeviceCall call) {
  std::string page = Page('w');
  if (call == DeviceCall::kRead) return device.Read(0, page);
  return call == DeviceCall::kWrite ? device.Write(0, page) : device.Sync();
}

// Read, write, sync, twice over, as '+' for success and '-' for failure.
std::string Outcomes(Device& device) {
  std::string outcomes;
  for (int round = 0; round < 2; ++round) {
    for (const DeviceCall call : {DeviceCall::kRead, DeviceCall::kWrite, DeviceCall::kSync}) {
      outcomes += Call(device, call).ok() ? '+' : '-';
    }
  }
  return outcomes;
}

int BitsThatDiffer(std::string_view left, std::string_view right) {
  int bits = 0;
  for (size_t i = 0; i < left.size(); ++i) {
    bits += std::popcount(static_cast<unsigned char>(left[i] ^ right[i]));
  }
  return bits;
}

TEST_CASE_METHOD(FailingFile, "a plan fails the nth call of a kind, once or for good") {
  const auto outcomes_under = [&](const FaultRule& rule) {
    plan.Heal();
    plan.Add(rule);
    return Outcomes(*device);
  };
  CHECK(outcomes_under({.nth = 2}) == "+-++++");
  CHECK(outcomes_under({.nth = 3, .times = kForGood}) == "++----");
  CHECK(outcomes_under({.call = DeviceCall::kWrite, .nth = 2}) == "++++-+");
  CHECK(outcomes_under({.times = kForGood, .probability = 0}) == "++++++");
  CHECK(outcomes_under({.fault = Fault::kNoSpace, .times = kForGood}) == "+--+--");
  CHECK(plan.calls() == 30);
  CHECK(plan.calls(DeviceCall::kSync) == 10);
  CHECK(plan.faults_injected() == 10);
  CHECK(device->Write(0, Page('a')).code() == StatusCode::kNoSpace);
  plan.Heal();
  CHECK(Outcomes(*device) == "++++++");
}

TEST_CASE_METHOD(FailingFile, "a plan damages data") {
  SECTION("a short read") {
    plan.Add({.fault = Fault::kShortRead});
    std::string buffer = Page('#');
    CHECK_FALSE(device->Read(0, buffer).ok());
    CHECK(buffer.back() == '#');
  }
  SECTION("a bit flipped in one read") {
    plan.Add({.fault = Fault::kFlippedBit});
    CHECK(BitsThatDiffer(PageAt(0), Page('.')) == 1);
    CHECK(PageAt(0) == Page('.'));
  }
  SECTION("a bit flipped on the medium") {
    plan.Add({.fault = Fault::kFlippedBit});
    REQUIRE_OK(device->Write(0, Page('a')));
    CHECK(BitsThatDiffer(PageAt(0), Page('a')) == 1);
  }
  SECTION("a dropped write") {
    plan.Add({.fault = Fault::kDroppedWrite});
    REQUIRE_OK(device->Write(0, Page('a')));
    CHECK((ReadWholeFile(file.path) == file.content));
  }
  SECTION("a misplaced write") {
    plan.Add({.fault = Fault::kMisplacedWrite});
    REQUIRE_OK(device->Write(kPageBytes, Page('a')));
    CHECK(PageAt(1) == Page('.'));
    CHECK(ReadWholeFile(file.path).find(Page('a')) != std::string::npos);
  }
}

// Each page is written as 's' and synced, and then as 'u'.
std::string MediumAfterPowerLoss(uint64_t seed) {
  const ScratchFile file(std::string(kPages * kPageBytes, '.'));
  FaultPlan plan(seed);
  const std::unique_ptr<Device> device = plan.Wrap(file.Open());
  REQUIRE_OK(device->Write(0, std::string(file.content.size(), 's')));
  REQUIRE_OK(device->Sync());
  for (size_t page = 0; page < kPages; ++page) {
    REQUIRE_OK(device->Write(page * kPageBytes, Page('u')));
  }
  plan.Add({.fault = Fault::kPowerLoss});
  CHECK(Outcomes(*device) == "------");
  CHECK(plan.power_lost());
  plan.Heal();
  CHECK(Outcomes(*device) == "------");
  CHECK(ReadOrError(*plan.Wrap(file.Open({.read_only = true})), 0, 1).size() == 1);
  return ReadWholeFile(file.path);
}

TEST_CASE("a power loss keeps, loses or tears each unsynced write") {
  const std::string medium = MediumAfterPowerLoss(TestSeed());
  CHECK((medium == MediumAfterPowerLoss(TestSeed())));
  size_t kept = 0;
  size_t lost = 0;
  for (size_t at = 0; at < medium.size(); at += kPageBytes) {
    kept += medium.substr(at, kPageBytes) == Page('u');
    lost += medium.substr(at, kPageBytes) == Page('s');
  }
  CHECK(kept > 0);
  CHECK(lost > 0);
  CHECK(kept + lost < kPages);
  for (size_t at = 0; at < medium.size(); at += 512) {
    REQUIRE(medium.substr(at, 512) == std::string(512, medium[at] == 'u' ? 'u' : 's'));
  }
}

TEST_CASE_METHOD(FailingFile, "a watchdog passes on data and errors, and frees the lock") {
  device = WithWatchdog(std::move(device), kNever);
  CHECK(device->name() == file.path);
  std::atomic<size_t> right = 0;
  std::vector<std::thread> threads(kPages);
  for (size_t i = 0; i < kPages; ++i) {
    threads[i] = std::thread([&, i] {
      const std::string page = Page(static_cast<char>(i));
      if (device->Write(i * kPageBytes, page).ok() && PageAt(i) == page) ++right;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == kPages);

  std::string failed = "??";
  std::string served = "??";
  std::vector<ReadRequest> batch{{0, failed}, {49 * kPageBytes - 1, served}};
  plan.Add({.fault = Fault::kIoError});
  device->ReadBatch(batch);
  CHECK(batch[0].status.code() == StatusCode::kIoError);
  CHECK_OK(batch[1].status);
  CHECK(served == "01");

  device.reset();
  CHECK_OK(FileDevice::Open(file.path));
}

TEST_CASE_METHOD(FailingFile, "a read does not wait for writes") {
  device = WithWatchdog(std::move(device), kNever);
  plan.Add({.fault = Fault::kHang, .call = DeviceCall::kWrite, .times = kForGood});
  std::vector<std::thread> writers(40);
  for (std::thread& writer : writers) {
    writer = std::thread([&] { static_cast<void>(Call(*device, DeviceCall::kWrite)); });
  }
  plan.WaitUntilHung(2);
  CHECK(PageAt(1) == Page('.'));
  plan.Heal();
  for (std::thread& writer : writers) writer.join();
}

TEST_CASE_METHOD(FailingFile, "a watchdog gives up on a hung call") {
  device = WithWatchdog(std::move(device), std::chrono::milliseconds(50));
  const DeviceCall call = GENERATE(DeviceCall::kRead, DeviceCall::kWrite, DeviceCall::kSync);
  plan.Add({.fault = Fault::kHang});
  // On a loaded machine a call may time out before it has started.
  while (plan.calls() == 0) REQUIRE(Call(*device, call).code() == StatusCode::kTimedOut);
  plan.WaitUntilHung();

  CHECK(Outcomes(*device) == "------");
  CHECK(plan.calls() == 1);

  SECTION("and works again when the call returns") {
    plan.Heal();
    while (PageAt(1) != Page('.')) std::this_thread::yield();
    CHECK(plan.calls() > 1);
  }
  SECTION("and closes without it") {
    device.reset();
    CHECK(FileDevice::Open(file.path).status().code() == StatusCode::kBusy);
    plan.Heal();
    while (!FileDevice::Open(file.path).ok()) std::this_thread::yield();
  }
}

}  // namespace
}  // namespace warmstone
