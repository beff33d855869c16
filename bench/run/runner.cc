#include "bench/run/runner.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <ctime>
#include <deque>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "util/counter.h"

namespace warmstone {
namespace {

using Clients = std::span<const std::unique_ptr<Client>>;

constexpr Duration kStopPollPeriod = std::chrono::milliseconds(50);

TimePoint Now() { return std::chrono::steady_clock::now(); }

Duration ProcessCpuTime() {
  timespec time = {};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// One client and its thread's figures. Only `ops_so_far` is read before the thread has ended.
struct alignas(kCacheLineBytes) Lane {
  Client* client = nullptr;
  uint64_t quota_ops = kUnlimitedOps;
  bool measured = false;

  std::atomic<uint64_t> ops_so_far = 0;
  Tally tally;
  std::vector<LatencyHistogram> latencies;
  TimePoint started;
  TimePoint ended;
};

class Runner {
 public:
  Runner(const Workload& workload, Clients background, RunLimits limits, const RunOptions& options)
      : workload_(workload), limits_(limits), options_(options), running_(workload.clients.size()) {
    const size_t count = workload.clients.size();
    for (size_t i = 0; i < count; ++i) {
      Lane& lane = lanes_.emplace_back();
      lane.client = workload.clients[i].get();
      lane.measured = true;
      if (options.measure_latency) lane.latencies.resize(workload.request_kinds.size());
      if (limits.total_ops != kUnlimitedOps) {
        lane.quota_ops = limits.total_ops / count + (i < limits.total_ops % count ? 1 : 0);
      }
    }
    for (const auto& client : background) lanes_.emplace_back().client = client.get();
  }

  Result<Measurement> Run() {
    std::vector<std::thread> threads = StartThreads();
    const Duration cpu_before = ProcessCpuTime();
    start_ = Now();
    released_ = true;
    released_.notify_all();
    const bool stopped_early = Supervise();
    const Duration cpu_used = ProcessCpuTime() - cpu_before;
    const double cpu_seconds_offered = Seconds(Now() - start_) * UsableProcessors();
    Stop({});
    for (std::thread& thread : threads) thread.join();
    if (!failure_.ok()) return failure_;

    Measurement measurement = Collect();
    measurement.cpu_idle = std::clamp(1 - Seconds(cpu_used) / cpu_seconds_offered, 0.0, 1.0);
    measurement.stopped_early = stopped_early;
    return measurement;
  }

 private:
  std::vector<std::thread> StartThreads() {
    std::vector<std::thread> threads;
    try {
      for (Lane& lane : lanes_) threads.emplace_back([this, &lane] { Drive(lane); });
    } catch (const std::system_error& error) {
      Stop({StatusCode::kIoError,
            "cannot start " + std::to_string(lanes_.size()) + " threads: " + error.what()});
    }
    return threads;
  }

  void Drive(Lane& lane) {
    released_.wait(false);
    lane.started = Now();
    Status status = IssueRequests(lane);
    lane.ended = Now();
    if (!status.ok()) Stop(std::move(status));
    const std::lock_guard lock(mutex_);
    if (lane.measured && --running_ == 0) changed_.notify_all();
  }

  // The hot loop: no lock, no shared write, and the end of one request is the start of the next.
  Status IssueRequests(Lane& lane) {
    const bool timed = !lane.latencies.empty();
    TimePoint request_start = lane.started;
    while (lane.tally.ops < lane.quota_ops && !stop_.load(std::memory_order_relaxed)) {
      Outcome outcome;
      Status status = lane.client->Issue(lane.quota_ops - lane.tally.ops, outcome);
      if (!status.ok() || outcome.tally.ops == 0) return status;
      if (timed) {
        const TimePoint now = Now();
        lane.latencies[outcome.kind].Add(now - std::exchange(request_start, now));
      }
      lane.tally += outcome.tally;
      lane.ops_so_far.store(lane.tally.ops, std::memory_order_relaxed);
      if (outcome.pause > Duration::zero()) {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, outcome.pause, [this] { return stop_.load(); });
        request_start = Now();
      }
    }
    return {};
  }

  void Stop(Status cause) {
    const std::lock_guard lock(mutex_);
    if (failure_.ok()) failure_ = std::move(cause);
    stop_ = true;
    changed_.notify_all();
  }

  // False once the measured clients have ended, or one has failed.
  bool WaitUntil(TimePoint deadline) {
    std::unique_lock lock(mutex_);
    return !changed_.wait_until(lock, deadline, [this] { return running_ == 0 || !failure_.ok(); });
  }

  // Keeps the time and tells the watchers. Returns whether the run was cut short from outside.
  bool Supervise() {
    const bool timed = limits_.duration > Duration::zero();
    const TimePoint deadline = timed ? start_ + limits_.duration : TimePoint::max();
    std::vector<TimePoint> due;
    due.reserve(options_.watchers.size());
    for (const Watcher& watcher : options_.watchers) due.push_back(start_ + watcher.period);

    bool stopped_early = false;
    while (true) {
      TimePoint wake = Now() + kStopPollPeriod;
      if (!stop_) wake = std::min(wake, deadline);
      for (const TimePoint time : due) wake = std::min(wake, time);
      if (!WaitUntil(wake)) return stopped_early;

      const TimePoint now = Now();
      stopped_early = stopped_early || (options_.should_stop && options_.should_stop());
      if (!stop_ && (stopped_early || now >= deadline)) Stop({});
      for (size_t i = 0; i < due.size(); ++i) {
        if (due[i] > now) continue;
        const Watcher& watcher = options_.watchers[i];
        while (due[i] <= now) due[i] += watcher.period;
        if (Status status = watcher.notify(ProgressAt(now)); !status.ok()) Stop(std::move(status));
      }
    }
  }

  Progress ProgressAt(TimePoint now) const {
    Progress progress = {.elapsed = now - start_};
    for (const Lane& lane : lanes_) {
      if (!lane.measured) continue;
      progress.ops += progress.client_ops.emplace_back(lane.ops_so_far.load());
    }
    const uint64_t expected_ops =
        limits_.total_ops == kUnlimitedOps ? workload_.expected_ops : limits_.total_ops;
    if (expected_ops > 1) {
      progress.fraction_done =
          static_cast<double>(progress.ops) / static_cast<double>(expected_ops);
    }
    if (limits_.duration > Duration::zero()) {
      progress.fraction_done =
          std::max(progress.fraction_done, Seconds(progress.elapsed) / Seconds(limits_.duration));
    }
    return progress;
  }

  Measurement Collect() const {
    Measurement measurement;
    if (options_.measure_latency) {
      for (const auto& kind : workload_.request_kinds) measurement.latencies.push_back({kind});
    }
    TimePoint first_start = TimePoint::max();
    for (const Lane& lane : lanes_) {
      if (lane.measured) first_start = std::min(first_start, lane.started);
    }
    for (const Lane& lane : lanes_) {
      if (!lane.measured) continue;
      measurement.elapsed = std::max(measurement.elapsed, lane.ended - first_start);
      measurement.client_time += lane.ended - lane.started;
      measurement.total += measurement.clients.emplace_back(lane.tally);
      for (size_t kind = 0; kind < lane.latencies.size(); ++kind) {
        measurement.latencies[kind].histogram.Merge(lane.latencies[kind]);
      }
    }
    return measurement;
  }

  const Workload& workload_;
  const RunLimits limits_;
  const RunOptions& options_;
  std::deque<Lane> lanes_;
  TimePoint start_;
  std::atomic<bool> released_ = false;
  std::atomic<bool> stop_ = false;  // Set under `mutex_`.

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t running_;  // Measured clients.
  Status failure_;
};

}  // namespace

double Measurement::OpsPerSecond() const {
  return elapsed > Duration::zero() ? static_cast<double>(total.ops) / Seconds(elapsed) : 0;
}

double Measurement::PerOp(double count) const {
  return total.ops == 0 ? 0 : count / static_cast<double>(total.ops);
}

LatencyHistogram Measurement::OverallLatency() const {
  LatencyHistogram overall;
  for (const RequestLatency& latency : latencies) overall.Merge(latency.histogram);
  return overall;
}

Result<Measurement> Run(Workload& workload, const RunOptions& options) {
  return Runner(workload, workload.background, workload.limits, options).Run();
}

Result<Measurement> WarmUp(Workload& workload, uint64_t ops, const RunOptions& options) {
  Result<Measurement> measurement = Runner(workload, {}, {.total_ops = ops}, options).Run();
  for (const auto& client : workload.clients) client->EndWarmUp();
  return measurement;
}

int UsableProcessors() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

}  // namespace warmstone
