// Measures the emulated hdd and ssd beside the published figures, and what FileDevice adds to a
// bare read, with real threads on a scratch file.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "bench/micro/f5100_tables.h"
#include "device/aligned_buffer.h"
#include "device/emulated_device.h"
#include "device/file_device.h"
#include "device/locked_file.h"
#include "device/watchdog_device.h"
#include "util/errors.h"
#include "util/units.h"

namespace warmstone {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kFileBytes = uint64_t{256} << 20;
constexpr uint64_t kLargestBytes = uint64_t{1} << 20;

using Operation = std::function<Status(uint64_t offset, std::span<char> buffer)>;

// Each user repeats `operation` at random multiples of `bytes`.
Result<double> PerSecond(int users, uint64_t bytes, Duration length, const Operation& operation) {
  std::vector<Status> statuses(users);
  std::atomic<uint64_t> operations = 0;
  const TimePoint start = SystemClock().Now();
  std::vector<std::thread> threads;
  threads.reserve(users);
  for (Status& status : statuses) {
    threads.emplace_back([&, seed = std::random_device()()] {
      std::mt19937_64 random(seed);
      const AlignedBuffer buffer(bytes);
      std::fill_n(buffer.data(), bytes, 'w');
      for (; status.ok() && SystemClock().Now() < start + length; ++operations) {
        status = operation(random() % (kFileBytes / bytes) * bytes, buffer.span());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Status& status : statuses) WARMSTONE_RETURN_IF_ERROR(status);
  return static_cast<double>(operations) /
         std::chrono::duration<double>(SystemClock().Now() - start).count();
}

Operation ReadOrWrite(Device& device, IoKind kind) {
  return [&device, kind](uint64_t offset, std::span<char> buffer) {
    return kind == IoKind::kRead ? device.Read(offset, buffer)
                                 : device.Write(offset, {buffer.data(), buffer.size()});
  };
}

// Written all over, because reading a hole never reaches the device.
Status Fill(const std::string& path) {
  Result<std::unique_ptr<FileDevice>> file = FileDevice::Open(path);
  if (!file.ok()) return file.status();
  WARMSTONE_RETURN_IF_ERROR((*file)->Resize(kFileBytes));
  const std::string chunk(kLargestBytes, 'f');
  for (uint64_t offset = 0; offset < kFileBytes; offset += chunk.size()) {
    WARMSTONE_RETURN_IF_ERROR((*file)->Write(offset, chunk));
  }
  return (*file)->Sync();
}

// Returns the row's largest relative error.
Result<double> PrintThroughput(const std::string& path, const f5100::Throughput& row) {
  Result<std::unique_ptr<FileDevice>> file = FileDevice::Open(path);
  if (!file.ok()) return file.status();
  const auto model = std::make_shared<TimingModel>(*DeviceProfile::Parse(row.profile));
  const std::unique_ptr<Device> device = WithTiming(*std::move(file), model);

  fmt::print("{} {} {:5}", row.profile, FormatSize(row.bytes),
             row.kind == IoKind::kRead ? "read" : "write");
  double worst = 0;
  for (size_t i = 0; i < f5100::kUsers.size(); ++i) {
    const Result<double> rate =
        PerSecond(f5100::kUsers[i], row.bytes, 1s, ReadOrWrite(*device, row.kind));
    if (!rate.ok()) return rate;
    worst = std::max(worst, std::abs(*rate / row.per_second[i] - 1));
    fmt::print("{:>15}", fmt::format("{:.0f} ({:.0f})", *rate, row.per_second[i]));
    std::fflush(stdout);
  }
  const TimingStatistics statistics = model->statistics();
  fmt::print("{:6.1f}%{:12.1f}%\n", 100 * worst,
             100.0 * static_cast<double>(statistics.slower_than_profile) /
                 static_cast<double>(statistics.timed_calls));
  return worst;
}

// Returns whether every figure is within the tolerance.
Result<bool> PrintThroughputs(const std::string& path) {
  fmt::print("Emulated devices: random operations a second (F5100 table 2.2)\n{:15}", "users");
  for (const int users : f5100::kUsers) fmt::print("{:15}", users);
  fmt::print("  worst  real slower\n");
  bool within = true;
  for (const f5100::Throughput& row : f5100::kThroughputs) {
    const Result<double> worst = PrintThroughput(path, row);
    if (!worst.ok()) return worst.status();
    within = within && *worst <= f5100::kTolerance;
  }
  fmt::print("{} within {:.0f}%.\n", within ? "All are" : "NOT all are", 100 * f5100::kTolerance);
  return within;
}

// A Device takes only whole pages, so these writes are delays alone.
void PrintWriteTimes() {
  fmt::print("\nEmulated ssd, without real I/O: milliseconds a write (F5100 table 6.1)\n");
  fmt::print("{:>8}{:>15}{:>15}\n", "bytes", "sequential", "random");
  for (const f5100::WriteTime& row : f5100::kWriteTimes) {
    fmt::print("{:8}", row.bytes);
    for (const bool sequential : {true, false}) {
      TimingModel model(*DeviceProfile::Parse("ssd"));
      uint64_t writes = 0;
      const Result<double> rate = PerSecond(1, row.bytes, 250ms, [&](uint64_t offset, auto) {
        if (sequential) offset = writes++ * row.bytes;
        return model.Run({IoKind::kWrite, 0, offset, row.bytes}, [] { return Status(); });
      });
      fmt::print("{:>15}", fmt::format("{:.2f} ({:.2f})", 1000 / *rate,
                                       sequential ? row.sequential_ms : row.random_ms));
    }
    fmt::print("\n");
  }
}

Status PrintReadCosts(const std::string& path) {
  const Result<LockedFile> bare = LockedFile::Open(path, {.read_only = true});
  if (!bare.ok()) return bare.status();
  const Operation bare_read = [&](uint64_t offset, std::span<char> into) {
    const bool read = ::pread(bare->descriptor(), into.data(), into.size(), offset) >= 0;
    return read ? Status() : ErrnoStatus(path, errno);
  };
  fmt::print("\nReal device, {} I/O: one 4 KiB read, as a multiple of a bare pread\n",
             bare->sector_bytes() > 1 ? "direct" : "buffered");

  for (const bool io_uring : {true, false}) {
    auto file = FileDevice::Open(path, {.io_uring = io_uring});
    if (!file.ok()) return file.status();
    const char* way = (*file)->reads_time_out() ? "io_uring" : "watchdog thread";
    const std::unique_ptr<Device> device = WithWatchdog(*std::move(file), 10s);
    // In short turns, so that both meet the same noise.
    constexpr int kTurns = 20;
    double bare_rate = 0;
    double device_rate = 0;
    for (int turn = 0; turn < kTurns; ++turn) {
      const auto first = PerSecond(1, kPageBytes, 50ms, bare_read);
      const auto second = PerSecond(1, kPageBytes, 50ms, ReadOrWrite(*device, IoKind::kRead));
      if (!first.ok() || !second.ok()) return first.ok() ? second.status() : first.status();
      bare_rate += *first / kTurns;
      device_rate += *second / kTurns;
    }
    fmt::print("{:16}{:.2f} ({:.1f} us against {:.1f} us)\n", way, bare_rate / device_rate,
               1e6 / device_rate, 1e6 / bare_rate);
  }
  return {};
}

Result<bool> Run(const std::string& path) {
  WARMSTONE_RETURN_IF_ERROR(Fill(path));
  Result<bool> within = PrintThroughputs(path);
  if (!within.ok()) return within;
  PrintWriteTimes();
  WARMSTONE_RETURN_IF_ERROR(PrintReadCosts(path));
  return within;
}

// The scratch file loses its name at once, so that not even an interrupt leaves it behind.
Result<bool> RunIn(const std::string& directory) {
  std::string name = directory + "/device_bench.XXXXXX";
  const Descriptor scratch(::mkstemp(name.data()));
  if (scratch.get() < 0 || ::unlink(name.c_str()) != 0) return ErrnoStatus(directory, errno);
  return Run("/proc/self/fd/" + std::to_string(scratch.get()));
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    fmt::print(
        stderr,
        "Usage: device_bench DIRECTORY\nRuns for 50 seconds on a 256 MiB scratch file there.\n");
    return 2;
  }
  const warmstone::Result<bool> within = warmstone::RunIn(argv[1]);
  if (!within.ok()) fmt::print(stderr, "device_bench: {}\n", within.status().ToString());
  return within.value_or(false) ? 0 : 1;
}
