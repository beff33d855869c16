#include "device/file_device.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <latch>
#include <thread>
#include <utility>
#include <vector>

#include "device/file_io.h"
#include "device/read_ring.h"
#include "test/device/scratch_device.h"
#include "test/support/loop_device.h"

namespace warmstone {
namespace {

FileDeviceOptions EveryWayToRead() {
  const int way = GENERATE(0, 1, 2, 3);
  return {.direct_io = way / 2 == 0, .io_uring = way % 2 == 0};
}

StatusCode OpenCode(const std::string& path, const FileDeviceOptions& options = {}) {
  return FileDevice::Open(path, options).status().code();
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    out = Descriptor(ends[0]);
    in = Descriptor(ends[1]);
  }
  Descriptor out;
  Descriptor in;
};

// Kills a process in the middle of its reads, and opens the path the moment that it is reaped.
void CheckKillFreesTheLock(const std::string& path) {
  for (int round = 0; round < 10; ++round) {
    const Pipe ready;
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      const auto device = FileDevice::Open(path);
      if (::write(ready.in.get(), "!", 1) != 1 || !device.ok()) ::_exit(1);
      while (true) ReadOrError(**device, 0, 16 * kPageBytes);
    }
    char signal = 0;
    CHECK(::read(ready.out.get(), &signal, 1) == 1);
    CHECK(OpenCode(path) == StatusCode::kBusy);
    ::kill(child, SIGKILL);
    REQUIRE(::waitpid(child, nullptr, 0) == child);
    REQUIRE(OpenCode(path) == StatusCode::kOk);
  }
}

TEST_CASE("a file device reads any range into any address") {
  const ScratchFile file(RandomBytes(700'001));
  const auto device = file.Open(EveryWayToRead());
  REQUIRE(device->size_bytes() == file.content.size());
  for (const size_t offset : {0, 1, 511, 512, 4095, 4097, 699'999}) {
    for (size_t count : {0, 1, 511, 512, 4095, 4096, 4097, 262'144, 700'001}) {
      count = std::min(count, file.content.size() - offset);
      CAPTURE(offset, count);
      std::string guarded(count + 2, '#');
      REQUIRE_OK(device->Read(offset, {&guarded[1], count}));
      CHECK((guarded == "#" + file.content.substr(offset, count) + "#"));
    }
  }
}

TEST_CASE("each request of a batch has its own outcome") {
  const ScratchFile file(RandomBytes(300'000));
  const auto device = file.Open(EveryWayToRead());
  std::mt19937_64 random(TestSeed());
  std::vector<std::string> buffers(200);
  std::vector<ReadRequest> requests;
  for (std::string& buffer : buffers) {
    buffer.resize(random() % 20'000);
    requests.push_back({random() % 320'000, buffer});
  }
  device->ReadBatch(requests);
  for (size_t i = 0; i < requests.size(); ++i) {
    const bool inside = requests[i].offset + buffers[i].size() <= file.content.size();
    REQUIRE(requests[i].status.ok() == inside);
    if (inside) CHECK((buffers[i] == file.content.substr(requests[i].offset, buffers[i].size())));
  }
}

TEST_CASE("the end of a file is an error, even when it moves") {
  const ScratchFile file(RandomBytes(4 * kPageBytes));
  const auto device = file.Open(EveryWayToRead());
  CHECK_CONTAINS(ReadOrError(*device, 4 * kPageBytes, 1), file.path);
  CHECK_CONTAINS(ReadOrError(*device, ~uint64_t{0}, 2), "past its end");
  std::filesystem::resize_file(file.path, 5000);
  CHECK_CONTAINS(ReadOrError(*device, 4000, 2000), "cut short");
  CHECK_CONTAINS(ReadOrError(*device, 9000, 10), "cut short");
  CHECK((ReadOrError(*device, 4000, 1000) == file.content.substr(4000, 1000)));
}

TEST_CASE("writes take whole pages from any address") {
  const size_t bytes = 300 * kPageBytes;
  const ScratchFile file(RandomBytes(kPageBytes + bytes));
  const auto device = file.Open(EveryWayToRead());
  const std::string data = RandomBytes(bytes + 1);
  REQUIRE_OK(device->Write(kPageBytes, std::string_view(data).substr(1)));
  REQUIRE_OK(device->Sync());

  const std::string page(kPageBytes, 'x');
  CHECK(device->Write(512, page).code() == StatusCode::kInvalidArgument);
  CHECK(device->Write(0, "short").code() == StatusCode::kInvalidArgument);
  CHECK(device->Write(device->size_bytes(), page).code() == StatusCode::kIoError);
  CHECK(file.Open({.read_only = true})->Write(0, page).code() == StatusCode::kIoError);
  CHECK((ReadWholeFile(file.path) == file.content.substr(0, kPageBytes) + data.substr(1)));
}

TEST_CASE("opening changes nothing, and creates only when asked") {
  const ScratchFile file("somebody else's");
  file.Open({.create = true});
  CHECK(ReadWholeFile(file.path) == file.content);

  const std::string fresh = file.directory / "fresh";
  CHECK(OpenCode(fresh) == StatusCode::kNotFound);
  CHECK(Unwrap(FileDevice::Open(fresh, {.create = true}))->size_bytes() == 0);
  using std::filesystem::perms;
  CHECK(std::filesystem::status(fresh).permissions() == (perms::owner_read | perms::owner_write));

  const std::string pipe = file.directory / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), S_IRWXU) == 0);
  CHECK(OpenCode(pipe, {.read_only = true}) == StatusCode::kInvalidArgument);
  CHECK(OpenCode(file.directory.path()) == StatusCode::kInvalidArgument);
}

TEST_CASE("a file has one writer at a time") {
  const ScratchFile file(RandomBytes(16 * kPageBytes));
  {
    const auto device = file.Open();
    CHECK(OpenCode(file.path) == StatusCode::kBusy);
    CHECK_CONTAINS(FileDevice::Open(file.path).status().message(), file.path);
    CHECK(OpenCode(file.path, {.read_only = true}) == StatusCode::kOk);
    CHECK(OpenCode(file.path) == StatusCode::kBusy);
  }
  CheckKillFreesTheLock(file.path);
}

TEST_CASE("resizing keeps the content") {
  const ScratchFile file("kept");
  const auto device = file.Open();
  REQUIRE_OK(device->Resize(1 << 20));
  CHECK(device->size_bytes() == 1 << 20);
  CHECK(ReadOrError(*device, 0, 6) == std::string("kept\0\0", 6));
  REQUIRE_OK(device->Resize(2));
  CHECK(ReadWholeFile(file.path) == "ke");
}

TEST_CASE("resizing reserves the space, holes included, or changes nothing") {
  constexpr int kBytes = 1 << 20;
  const ScratchFile file("");
  const Descriptor descriptor(::open(file.path.c_str(), O_RDWR | O_CLOEXEC));
  if (::fallocate(descriptor.get(), 0, 0, 1) != 0) {
    WARN("skipped: this file system cannot reserve space");
    return;
  }
  std::filesystem::resize_file(file.path, kBytes);
  const auto device = file.Open();
  REQUIRE_OK(device->Resize(kBytes));
  struct stat details {};
  REQUIRE(::fstat(descriptor.get(), &details) == 0);
  CHECK(details.st_blocks * S_BLKSIZE >= kBytes);

  CHECK(device->Resize(uint64_t{1} << 62).code() == StatusCode::kNoSpace);
  CHECK(device->size_bytes() == kBytes);
  CHECK(std::filesystem::file_size(file.path) == kBytes);
}

TEST_CASE("512 threads read at once") {
  const ScratchFile file(RandomBytes(600'000));
  const auto device = file.Open({.io_uring = GENERATE(true, false)});
  constexpr int kThreads = 512;
  std::latch start(kThreads);
  std::atomic<int> right = 0;
  std::vector<std::thread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::thread([&, i] {
      start.arrive_and_wait();
      for (size_t offset = i; offset < 500'000; offset += 50'000) {
        if (ReadOrError(*device, offset, 900) == file.content.substr(offset, 900)) ++right;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == kThreads * 10);
}

// An empty pipe stands in for hardware that hangs.
TEST_CASE("a read that hangs is abandoned, and its ring comes back when it ends") {
  std::unique_ptr<ReadRingPool> pool = ReadRingPool::Create();
  if (!pool) {
    WARN("skipped: io_uring is not available");
    return;
  }
  const Pipe pipe;
  const TimePoint never = SystemClock().Now() + kNever;
  std::unique_ptr<ReadRing> ring = pool->Take(never);
  RawRead read{0, ring->buffer().data(), 1, 0};
  CHECK_FALSE(
      ring->Read(pipe.out.get(), {&read, 1}, SystemClock().Now() + std::chrono::milliseconds(10)));
  pool->Return(std::exchange(ring, nullptr));
  CHECK(pool->Take(never) == nullptr);

  const bool device_closes_first = GENERATE(false, true);
  if (device_closes_first) pool.reset();
  REQUIRE(::write(pipe.in.get(), "ab", 2) == 2);
  if (device_closes_first) pool = ReadRingPool::Create();
  while (!ring) ring = pool->Take(never);
  read.into = ring->buffer().data();
  REQUIRE(ring->Read(pipe.out.get(), {&read, 1}, never));
  CHECK(read.result == 1);
  CHECK(*read.into == 'b');
}

TEST_CASE("a device has a bounded number of rings") {
  const std::unique_ptr<ReadRingPool> pool = ReadRingPool::Create();
  if (!pool) {
    WARN("skipped: io_uring is not available");
    return;
  }
  std::vector<std::unique_ptr<ReadRing>> taken;
  while (auto ring = pool->Take(SystemClock().Now())) taken.push_back(std::move(ring));
  CHECK(taken.size() <= ReadRingPool::kMostRings);

  std::unique_ptr<ReadRing> handed_over;
  std::thread waiter([&] { handed_over = pool->Take(SystemClock().Now() + kNever); });
  pool->Return(std::move(taken.back()));
  waiter.join();
  CHECK(handed_over != nullptr);
}

TEST_CASE("a raw block device works as a file does") {
  const ScratchFile file(RandomBytes(64 * kPageBytes));
  const uint64_t sector_bytes = GENERATE(512, 4096);
  const LoopDevice loop(file.path, sector_bytes);
  if (loop.path.empty()) {
    WARN("skipped: losetup cannot make a loop device here");
    return;
  }
  {
    const auto device = Unwrap(FileDevice::Open(loop.path, {.create = true, .io_timeout = kNever}));
    CHECK(device->is_block_device());
    CHECK(device->size_bytes() == file.content.size());
    CHECK(device->sector_bytes() == sector_bytes);
    CHECK(device->Resize(kPageBytes).code() == StatusCode::kNotSupported);
    CHECK(OpenCode(loop.path) == StatusCode::kBusy);
    CHECK(OpenCode(loop.path, {.read_only = true}) == StatusCode::kOk);
    CHECK((ReadOrError(*device, 4001, 777) == file.content.substr(4001, 777)));

    const std::string page = RandomBytes(kPageBytes);
    REQUIRE_OK(device->Write(0, page));
    REQUIRE_OK(device->Sync());
    CHECK((ReadWholeFile(file.path) == page + file.content.substr(kPageBytes)));
  }
  CheckKillFreesTheLock(loop.path);
}

}  // namespace
}  // namespace warmstone
