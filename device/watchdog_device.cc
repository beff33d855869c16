#include "device/watchdog_device.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "util/errors.h"
#include "util/guard.h"
#include "util/threads.h"

namespace warmstone {
namespace {

constexpr size_t kMostReadThreads = 32;
constexpr size_t kMostWriteThreads = 4;

// One call. It owns all the memory that the device sees, because its caller may leave first.
struct Call {
  enum class Stage { kQueued, kRunning, kStuck, kDropped, kEnded };

  explicit Call(size_t buffer_bytes) : buffer(buffer_bytes) {}

  void End(Stage last_stage) {
    stage = last_stage;
    ended.notify_one();
  }

  AlignedBuffer buffer;
  std::vector<ReadRequest> reads;
  std::function<Status(Device&, Call&)> work;

  // Guarded by the mutex of the Watched device.
  Stage stage = Stage::kQueued;
  Status status;
  std::condition_variable ended;
};

// The device. Each call shares ownership, so that a stuck one can be left behind.
struct Watched {
  void Serve(Call& call) {
    MutexLock lock(mutex);
    if (call.stage == Call::Stage::kDropped || stuck_calls > 0) {
      return call.End(Call::Stage::kDropped);
    }
    call.stage = Call::Stage::kRunning;
    lock.unlock();
    Status status = Contained([&] { return call.work(*device, call); });
    lock.lock();
    if (call.stage == Call::Stage::kStuck) --stuck_calls;
    call.status = std::move(status);
    call.End(Call::Stage::kEnded);
  }

  std::unique_ptr<Device> device;
  Mutex mutex;
  std::atomic<size_t> stuck_calls = 0;  // Changed under the mutex.
};

// The devices that have outlived their watchdogs, by name.
struct LeftBehind {
  Mutex mutex;
  std::multimap<std::string, std::weak_ptr<const Watched>> devices GUARDED_BY(mutex);
};

class WatchdogDevice final : public Device {
 public:
  WatchdogDevice(std::unique_ptr<Device> device, Duration timeout) : timeout_(timeout) {
    watched_->device = std::move(device);
  }

  ~WatchdogDevice() override {
    if (watched_->stuck_calls == 0) return;
    readers_.Stop(/*wait=*/false);
    writers_.Stop(/*wait=*/false);
    LeftBehind& all = OfThisProcess<LeftBehind>();
    const MutexLock lock(all.mutex);
    all.devices.emplace(name(), watched_);
  }

  const std::string& name() const override { return watched_->device->name(); }
  uint64_t size_bytes() const override { return watched_->device->size_bytes(); }
  bool reads_time_out() const override { return true; }

  Status Read(uint64_t offset, std::span<char> into) override {
    ReadRequest request{offset, into, {}};
    ReadBatch({&request, 1});
    return std::move(request.status);
  }

  void ReadBatch(std::span<ReadRequest> requests) override {
    if (requests.empty()) return;
    Status status = watched_->stuck_calls > 0 ? TimedOut() : Status();
    if (status.ok() && watched_->device->reads_time_out()) {
      watched_->device->ReadBatch(requests);
    } else if (status.ok()) {
      status = ReadOnWorker(requests);
    }
    if (status.ok()) return;
    for (ReadRequest& request : requests) request.status = status;
  }

  Status Write(uint64_t offset, std::string_view bytes) override {
    const auto call = std::make_shared<Call>(bytes.size());
    bytes.copy(call->buffer.data(), bytes.size());
    call->work = [offset](Device& device, Call& self) {
      return device.Write(offset, {self.buffer.data(), self.buffer.span().size()});
    };
    return Run(writers_, call);
  }

  Status Sync() override {
    const auto call = std::make_shared<Call>(0);
    call->work = [](Device& device, Call&) { return device.Sync(); };
    return Run(writers_, call);
  }

 private:
  Status TimedOut() const {
    return SafeStatus(StatusCode::kTimedOut, {name(), ": the device is not responding"});
  }

  // Few calls wait in a pool: one for each calling thread, and those that have just been dropped.
  Status Run(WorkerPool& pool, const std::shared_ptr<Call>& call) {
    using Stage = Call::Stage;
    const TimePoint deadline = SystemClock().Now() + timeout_;
    MutexLock lock(watched_->mutex);
    if (watched_->stuck_calls > 0) return TimedOut();
    if (const Status started = pool.Start(); !started.ok()) {
      return SafeStatus(started.code(), {name(), ": ", started.message()});
    }
    pool.Submit({.run = [watched = watched_, call] { watched->Serve(*call); },
                 .tag = this,
                 .if_withdrawn = [&waiting = *call] { waiting.End(Stage::kDropped); }});
    call->ended.wait_until(lock, deadline, [&] {
      return call->stage == Stage::kEnded || call->stage == Stage::kDropped;
    });
    if (call->stage == Stage::kEnded) return call->status;
    if (call->stage == Stage::kRunning) {
      call->stage = Stage::kStuck;
      ++watched_->stuck_calls;
      readers_.Withdraw(this);
      writers_.Withdraw(this);
    } else {
      call->stage = Stage::kDropped;
    }
    return TimedOut();
  }

  // Sets each request's status, unless the batch fails as a whole.
  Status ReadOnWorker(std::span<ReadRequest> requests) {
    size_t total_bytes = 0;
    for (const ReadRequest& request : requests) total_bytes += request.into.size();
    const auto call = std::make_shared<Call>(total_bytes);
    std::span<char> room = call->buffer.span();
    for (const ReadRequest& request : requests) {
      call->reads.push_back({request.offset, room.first(request.into.size()), {}});
      room = room.subspan(request.into.size());
    }
    call->work = [](Device& device, Call& self) {
      device.ReadBatch(self.reads);
      return Status();
    };
    WARMSTONE_RETURN_IF_ERROR(Run(readers_, call));

    for (size_t i = 0; i < requests.size(); ++i) {
      ReadRequest& read = call->reads[i];
      if (read.status.ok()) std::copy(read.into.begin(), read.into.end(), requests[i].into.begin());
      requests[i].status = std::move(read.status);
    }
    return {};
  }

  const std::shared_ptr<Watched> watched_ = std::make_shared<Watched>();
  const Duration timeout_;
  WorkerPool readers_{"warmstone:dev-r", kMostReadThreads};
  WorkerPool writers_{"warmstone:dev-w", kMostWriteThreads};
};

}  // namespace

std::unique_ptr<Device> WithWatchdog(std::unique_ptr<Device> device, Duration timeout) {
  return std::make_unique<WatchdogDevice>(std::move(device), timeout);
}

bool IsLeftBehind(const std::string& name) {
  LeftBehind& all = OfThisProcess<LeftBehind>();
  const MutexLock lock(all.mutex);
  std::erase_if(all.devices, [](const auto& device) { return device.second.expired(); });
  return all.devices.contains(name);
}

}  // namespace warmstone
