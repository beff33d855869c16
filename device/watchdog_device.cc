#include "device/watchdog_device.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "device/aligned_buffer.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/guard.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

constexpr size_t kMostReadThreads = 32;
constexpr size_t kMostWriteThreads = 4;

// One call. It owns all the memory that the device sees, because its caller may leave first.
struct Call {
  enum class Stage { kQueued, kRunning, kStuck, kEnded };

  explicit Call(size_t buffer_bytes) : buffer(buffer_bytes) {}

  AlignedBuffer buffer;
  std::vector<ReadRequest> reads;
  std::function<Status(Device&, Call&)> work;

  // Guarded by the workers' mutex.
  Stage stage = Stage::kQueued;
  Status status;
  std::condition_variable ended;
};

// The devices that have outlived their watchdogs, by name.
struct LeftBehind {
  Mutex mutex;
  std::multimap<std::string, std::weak_ptr<const void>> devices;
};

// The device and its threads. Each thread shares ownership, so that a stuck one can be left behind.
class Workers : public std::enable_shared_from_this<Workers> {
 public:
  explicit Workers(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  Device& device() const { return *device_; }

  Status CheckNotStuck() const { return stuck_calls_ == 0 ? Status() : TimedOut(); }

  Status Run(const std::shared_ptr<Call>& call, TimePoint deadline) {
    Lane& lane = call->reads.empty() ? writes_ : reads_;
    MutexLock lock(mutex_);
    WARMSTONE_RETURN_IF_ERROR(CheckNotStuck());
    WARMSTONE_RETURN_IF_ERROR(Staff(lane));
    lane.queue.push_back(call);
    lane.wake.notify_one();

    if (call->ended.wait_until(lock, deadline,
                               [&] { return call->stage == Call::Stage::kEnded; })) {
      return call->status;
    }
    if (call->stage == Call::Stage::kQueued) {
      std::erase(lane.queue, call);
    } else {
      call->stage = Call::Stage::kStuck;
      ++stuck_calls_;
      FailQueued(reads_);
      FailQueued(writes_);
    }
    return TimedOut();
  }

  // Requires that no thread is inside Run().
  void Stop() {
    MutexLock lock(mutex_);
    stopping_ = true;
    const bool stuck = stuck_calls_ > 0;
    lock.unlock();
    if (stuck) {
      LeftBehind& all = OfThisProcess<LeftBehind>();
      const MutexLock all_lock(all.mutex);
      all.devices.emplace(device_->name(), weak_from_this());
    }
    for (Lane* lane : {&reads_, &writes_}) {
      lane->wake.notify_all();
      for (std::thread& thread : lane->threads) stuck ? thread.detach() : thread.join();
    }
  }

 private:
  // The queue holds at most one call for each calling thread.
  struct Lane {
    size_t most_threads = 0;
    std::vector<std::thread> threads;
    size_t running_calls = 0;
    std::deque<std::shared_ptr<Call>> queue;
    std::condition_variable wake;
  };

  Status TimedOut() const {
    return SafeStatus(StatusCode::kTimedOut, {device_->name(), ": the device is not responding"});
  }

  // Starts a thread if one more call would find none free.
  Status Staff(Lane& lane) {
    const size_t wanted = std::min(lane.running_calls + lane.queue.size() + 1, lane.most_threads);
    if (lane.threads.size() >= wanted) return {};
    try {
      lane.threads.emplace_back([self = shared_from_this(), &lane] { self->Serve(lane); });
    } catch (const std::system_error& error) {
      if (lane.threads.empty()) {
        return ErrnoStatus(device_->name() + ": starting a thread", error.code().value());
      }
    }
    return {};
  }

  void Serve(Lane& lane) {
    MutexLock lock(mutex_);
    while (true) {
      lane.wake.wait(lock, [&] { return stopping_ || !lane.queue.empty(); });
      if (stopping_) return;
      const std::shared_ptr<Call> call = std::move(lane.queue.front());
      lane.queue.pop_front();
      call->stage = Call::Stage::kRunning;
      ++lane.running_calls;
      lock.unlock();
      Status status = Contained([&] { return call->work(*device_, *call); });
      lock.lock();
      --lane.running_calls;
      if (call->stage == Call::Stage::kStuck) --stuck_calls_;
      End(*call, std::move(status));
    }
  }

  void FailQueued(Lane& lane) {
    for (const std::shared_ptr<Call>& call : lane.queue) End(*call, TimedOut());
    lane.queue.clear();
  }

  static void End(Call& call, Status status) {
    call.status = std::move(status);
    call.stage = Call::Stage::kEnded;
    call.ended.notify_one();
  }

  const std::unique_ptr<Device> device_;
  Mutex mutex_;
  Lane reads_{kMostReadThreads};
  Lane writes_{kMostWriteThreads};
  bool stopping_ = false;
  // Changed under the mutex.
  std::atomic<size_t> stuck_calls_ = 0;
};

class WatchdogDevice final : public Device {
 public:
  WatchdogDevice(std::unique_ptr<Device> device, Duration timeout)
      : workers_(std::make_shared<Workers>(std::move(device))), timeout_(timeout) {}
  ~WatchdogDevice() override { workers_->Stop(); }

  const std::string& name() const override { return workers_->device().name(); }
  uint64_t size_bytes() const override { return workers_->device().size_bytes(); }
  bool reads_time_out() const override { return true; }

  Status Read(uint64_t offset, std::span<char> into) override {
    ReadRequest request{offset, into, {}};
    ReadBatch({&request, 1});
    return std::move(request.status);
  }

  void ReadBatch(std::span<ReadRequest> requests) override {
    if (requests.empty()) return;
    Status status = workers_->CheckNotStuck();
    if (status.ok() && workers_->device().reads_time_out()) {
      workers_->device().ReadBatch(requests);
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
    return Run(call);
  }

  Status Sync() override {
    const auto call = std::make_shared<Call>(0);
    call->work = [](Device& device, Call&) { return device.Sync(); };
    return Run(call);
  }

 private:
  Status Run(const std::shared_ptr<Call>& call) {
    return workers_->Run(call, SystemClock().Now() + timeout_);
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
    WARMSTONE_RETURN_IF_ERROR(Run(call));

    for (size_t i = 0; i < requests.size(); ++i) {
      ReadRequest& read = call->reads[i];
      if (read.status.ok()) std::copy(read.into.begin(), read.into.end(), requests[i].into.begin());
      requests[i].status = std::move(read.status);
    }
    return {};
  }

  const std::shared_ptr<Workers> workers_;
  const Duration timeout_;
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
