#include "device/emulation/timing_model.h"

#include <algorithm>
#include <array>
#include <vector>

#include "bench/experiments/f5100_tables.h"
#include "device/emulation/emulated_device.h"
#include "test/device/scratch_device.h"

namespace warmstone {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kMebibyte = 1 << 20;

DeviceProfile Profile(std::string_view text) { return Unwrap(DeviceProfile::Parse(text)); }

double Seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

enum class Pattern { kRandom, kSequential, kSyncedAppends };

// In simulated time, each user issues its next request the moment that its last one ends.
double PerSecond(std::string_view profile, IoKind kind, uint64_t bytes, int users = 1,
                 Pattern pattern = Pattern::kRandom) {
  constexpr int kRequests = 8000;
  TimingModel model(Profile(profile));
  std::mt19937_64 random(TestSeed());
  std::vector<TimePoint> free_at(users);
  for (int i = 0; i < kRequests; ++i) {
    TimePoint& now = *std::min_element(free_at.begin(), free_at.end());
    const uint64_t place = pattern == Pattern::kRandom ? random() % 1'000'000 : i;
    now = model.Schedule({kind, 1, place * bytes, bytes}, now);
    if (pattern == Pattern::kSyncedAppends) now = model.Schedule({IoKind::kSync, 1}, now);
  }
  return kRequests / Seconds(*std::max_element(free_at.begin(), free_at.end()) - TimePoint());
}

Approx Near(double value) { return Approx(value).epsilon(0.02); }

TEST_CASE("hdd and ssd give the published operations a second") {
  for (const f5100::Throughput& row : f5100::kThroughputs) {
    for (size_t i = 0; i < f5100::kUsers.size(); ++i) {
      CAPTURE(std::string(row.profile), row.kind, row.bytes, f5100::kUsers[i]);
      CHECK(PerSecond(row.profile, row.kind, row.bytes, f5100::kUsers[i]) ==
            Approx(row.per_second[i]).epsilon(f5100::kTolerance));
    }
  }
}

TEST_CASE("a disk streams until it has to move its head") {
  CHECK(PerSecond("hdd", IoKind::kRead, 8192, 1, Pattern::kSequential) == Near(100 * 128));
  CHECK(PerSecond("hdd", IoKind::kWrite, kMebibyte, 1, Pattern::kSequential) == Near(90));

  TimingModel model(Profile("hdd"));
  TimePoint now;
  const auto seeks = [&](IoKind kind, uint64_t file, uint64_t offset) {
    const TimePoint start = std::exchange(now, model.Schedule({kind, file, offset, 8192}, now));
    return now - start > 1ms;
  };
  CHECK(seeks(IoKind::kRead, 1, 0));
  CHECK_FALSE(seeks(IoKind::kRead, 1, 8192));
  CHECK_FALSE(seeks(IoKind::kRead, 1, 16384 - 512));
  CHECK(seeks(IoKind::kRead, 2, 24576 - 512));
  CHECK(seeks(IoKind::kWrite, 3, 0));
  CHECK(seeks(IoKind::kRead, 2, 32768 - 512));
}

TEST_CASE("a durable append costs a disk a turn, and an array with a write cache far less") {
  const auto commits = [](std::string_view profile, uint64_t bytes) {
    return PerSecond(profile, IoKind::kWrite, bytes, 1, Pattern::kSyncedAppends);
  };
  CHECK(commits("hdd", 512) == Near(1 / 4.4e-3));
  CHECK(commits("raid_cache", 512) == Near(1 / 0.2e-3));
  CHECK(commits("ssd", 512) == Near(1 / 0.944e-3));
  CHECK(commits("ssd", 4096) == Near(1 / 0.1226e-3));
  CHECK(commits("latency=1ms,sync=3ms", 512) == Near(250));
  // Once the cache is full, writes go at the pace of the disks.
  CHECK(PerSecond("raid_cache:1", IoKind::kWrite, 8192) < 500);
}

TEST_CASE("ssd pays for each page that a random write covers in part") {
  const auto partial_pages = [](uint64_t offset, uint64_t bytes) {
    return (TimingModel(Profile("ssd")).Schedule({IoKind::kWrite, 1, offset, bytes}, {}) -
            TimePoint()) /
           1800us;
  };
  CHECK(partial_pages(4096, 8192) == 0);
  CHECK(partial_pages(512, 512) == 1);
  CHECK(partial_pages(3584, 512) == 1);
  CHECK(partial_pages(0, 4608) == 1);
  CHECK(partial_pages(512, 4096) == 2);
}

TEST_CASE("striping adds up the drives, as far as the channel allows") {
  CHECK(PerSecond("hdd:12", IoKind::kRead, 8192) == Near(255));
  CHECK(PerSecond("hdd:12", IoKind::kRead, 8192, 192) > 10 * 540);
  CHECK(PerSecond("hdd:12", IoKind::kRead, 3 * kMebibyte, 1, Pattern::kSequential) == Near(400));
  CHECK(PerSecond("bandwidth=100M/s", IoKind::kRead, 1'000'003) == Near(104.86));
  CHECK(PerSecond("custom:3,bandwidth=100M/s,stripe=4K", IoKind::kRead, 1'000'003, 4) ==
        Near(3 * 104.86));
  CHECK(PerSecond("ssd:8,channel=500M/s", IoKind::kRead, kMebibyte, 16) == Near(500));
}

TEST_CASE("a data sheet's latency, operations and bandwidth each bind in turn") {
  const std::string_view sheet = "latency=2ms,iops=4k,bandwidth=200M/s,write_iops=1000";
  CHECK(PerSecond(sheet, IoKind::kRead, 512) == Near(500));
  CHECK(PerSecond(sheet, IoKind::kRead, 512, 64) == Near(4000));
  CHECK(PerSecond(sheet, IoKind::kWrite, 512, 64) == Near(1000));
  CHECK(PerSecond(sheet, IoKind::kRead, kMebibyte, 64) == Near(200));
  CHECK(PerSecond("cloud", IoKind::kRead, 16384, 32) == Near(3000));
  CHECK(PerSecond("nvme", IoKind::kRead, 4096, 128) == Near(900'000));
}

TEST_CASE("a profile says whether it is emulated") {
  CHECK(Profile("real").Description() == "real");
  CHECK(Profile(" HDD:12 ").Description() == "emulated hdd:12");
  CHECK(Profile("read_latency = 0.5 ms").read.latency == 500us);
  CHECK(Profile("read_latency=0.5ms").write.latency == 0us);
}

TEST_CASE("a bad profile names its fault") {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"nvmee", "'nvme'"},        {"", "unknown device"},
      {"hdd:0", "1 to 1024"},     {"hdd:99999999999", "1 to 1024"},
      {"hdd:", "1 to 1024"},      {"hdd,chanel=1G", "'channel'"},
      {"hdd,", "device setting"}, {"hdd,channel", "channel=VALUE"},
      {"latency=5", "90us"},      {"latency=-1ms", "latency"},
      {"sync=61s", "60s"},        {"iops=0", "positive"},
      {"iops=", "positive"},      {"bandwidth=fast", "250M/s"},
      {"hdd:2,stripe=1K", "4K"},  {"real:2", "not emulated"},
      {"custom:2", "needs"}};
  for (const auto& [text, part] : cases) {
    const Status status = DeviceProfile::Parse(text).status();
    CHECK(status.code() == StatusCode::kInvalidArgument);
    CHECK_CONTAINS(status.message(), part);
  }
}

TEST_CASE("real I/O counts toward the delay, and is reported when it exceeds it") {
  ManualTimer timer;
  TimingModel model(Profile("latency=10ms"), timer);
  for (const Duration real : {4ms, 15ms}) {
    const TimePoint start = timer.Now();
    model.Run({IoKind::kRead, 1, 0, 1}, [&] { timer.SleepUntil(start + real); });
    CHECK(timer.Now() - start == std::max<Duration>(real, 10ms));
  }
  CHECK(model.statistics().timed_calls == 2);
  CHECK(model.statistics().slower_than_profile == 1);
}

TEST_CASE("the system's timer never wakes early") {
  const TimePoint deadline = SystemTimer().Now() + 1ms;
  SystemTimer().SleepUntil(deadline);
  CHECK(SystemTimer().Now() >= deadline);
}

TEST_CASE("an emulated device delays and counts real I/O") {
  const ScratchFile file(RandomBytes(8 * kPageBytes));
  ManualTimer timer;
  const auto model =
      std::make_shared<TimingModel>(Profile("latency=10ms,iops=1000,sync=5ms"), timer);
  const std::unique_ptr<Device> device = WithTiming(file.Open(), model);

  std::array<std::string, 3> buffers{"..", "..", ".."};
  std::array<ReadRequest, 3> batch{{{0, buffers[0]}, {9000, buffers[1]}, {20'000, buffers[2]}}};
  device->ReadBatch(batch);
  CHECK(buffers[2] == file.content.substr(20'000, 2));
  CHECK(timer.Now() == TimePoint(12ms));

  REQUIRE_OK(device->Write(0, std::string(kPageBytes, 'w')));
  REQUIRE_OK(device->Sync());
  CHECK(timer.Now() == TimePoint(27ms));

  model->set_delays_enabled(false);
  CHECK(ReadOrError(*device, 0, 4) == "wwww");
  CHECK(timer.Now() == TimePoint(27ms));

  const TimingStatistics statistics = model->statistics();
  CHECK(statistics.reads == 4);
  CHECK(statistics.bytes_read == 10);
  CHECK(statistics.writes == 1);
  CHECK(statistics.bytes_written == kPageBytes);
  CHECK(statistics.syncs == 1);
  CHECK(statistics.busy_time == 4ms);
}

TEST_CASE("aligned writes cost what whole pages do") {
  for (const Pattern pattern : {Pattern::kRandom, Pattern::kSyncedAppends}) {
    const double pages = PerSecond("ssd", IoKind::kWrite, 4096, 1, pattern);
    CHECK(PerSecond("ssd,align=4K", IoKind::kWrite, 512, 1, pattern) == Near(pages));
    CHECK(PerSecond("ssd", IoKind::kWrite, 512, 1, pattern) < pages / 2);
  }
  CHECK_FALSE(DeviceProfile::Parse("ssd,align=100").ok());
}

}  // namespace
}  // namespace warmstone
