#include "bench/run/runner.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <ctime>
#include <optional>
#include <random>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "util/counter.h"
#include "util/errors.h"
#include "util/hash.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

using Clients = std::span<const std::unique_ptr<Client>>;

constexpr Duration kStopPollPeriod = std::chrono::milliseconds(50);
constexpr Duration kShortestSamplePeriod = std::chrono::milliseconds(1);

TimePoint Now() { return std::chrono::steady_clock::now(); }

Duration ProcessCpuTime() {
  timespec time = {};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// Adds a thread for each worker in [first, count).
Status StartThreads(size_t first, size_t count, const std::function<void(size_t worker)>& work,
                    std::vector<std::thread>& threads) {
  try {
    for (size_t worker = first; worker < count; ++worker) threads.emplace_back(work, worker);
  } catch (const std::system_error& error) {
    return {StatusCode::kIoError, fmt::format("cannot start {} threads: {}", count, error.what())};
  }
  return {};
}

// One client and its thread's figures. Only `ops_so_far` and `recent` are read before the thread
// has ended.
struct alignas(kCacheLineBytes) ClientThread {
  Client* issuer = nullptr;
  uint64_t quota_ops = kUnlimitedOps;
  bool measured = false;

  std::atomic<uint64_t> ops_so_far = 0;
  Tally tally;
  std::vector<LatencyHistogram> latencies;
  Mutex recent_mutex;
  LatencyHistogram recent GUARDED_BY(recent_mutex);  // Since the last sample.
  uint64_t requests = 0;
  std::minstd_rand think_times;
  TimePoint started;
  TimePoint ended;
};

class Runner {
 public:
  Runner(const Workload& workload, Clients background, RunLimits limits, const RunOptions& options)
      : workload_(workload),
        limits_(limits),
        options_(options),
        clients_(workload.clients.size() + background.size()),
        running_(workload.clients.size()) {
    const size_t count = workload.clients.size();
    for (size_t i = 0; i < count; ++i) {
      ClientThread& client = clients_[i];
      client.issuer = workload.clients[i].get();
      client.measured = true;
      client.think_times.seed(Mix64(i));
      if (options.measure_latency) client.latencies.resize(workload.request_kinds.size());
      if (limits.total_ops != kUnlimitedOps) {
        client.quota_ops = limits.total_ops / count + (i < limits.total_ops % count ? 1 : 0);
      }
    }
    for (size_t i = 0; i < background.size(); ++i) clients_[count + i].issuer = background[i].get();
    if (options.measure_latency && options.sample_period > Duration::zero()) {
      series_.emplace(std::max(options.sample_period, kShortestSamplePeriod), UsableProcessors());
    }
  }

  Result<Measurement> Run() {
    std::vector<std::thread> threads;
    const auto drive = [this](size_t i) { Drive(clients_[i]); };
    Status started = StartThreads(0, clients_.size(), drive, threads);
    if (!started.ok()) Stop(std::move(started));
    cpu_at_start_ = ProcessCpuTime();
    start_ = Now();
    released_ = true;
    released_.notify_all();
    const bool stopped_early = Supervise();
    const double cpu_idle =
        IdleShare(ProcessCpuTime() - cpu_at_start_, Now() - start_, UsableProcessors());
    TakeSample();
    Stop({});
    for (std::thread& thread : threads) thread.join();
    if (const MutexLock lock(mutex_); !failure_.ok()) return failure_;

    Measurement measurement = Collect();
    measurement.cpu_idle = cpu_idle;
    if (series_) measurement.series = series_->samples();
    if (!stopped_early) measurement.backlog = Backlog();
    measurement.stopped_early = stopped_early;
    return measurement;
  }

 private:
  // The background's come after these.
  std::span<ClientThread> measured() { return std::span(clients_).first(workload_.clients.size()); }

  void Drive(ClientThread& client) {
    // The default of 50 us would be part of each latency.
    if (options_.requests_per_second > 0) prctl(PR_SET_TIMERSLACK, 1UL);
    released_.wait(false);
    client.started = Now();
    Status status = IssueRequests(client);
    client.ended = Now();
    if (!status.ok()) Stop(std::move(status));
    const MutexLock lock(mutex_);
    if (client.measured && --running_ == 0) changed_.notify_all();
  }

  // The hot loop: without pacing, the clients share nothing that is written, and the end of one
  // request is the start of the next.
  Status IssueRequests(ClientThread& client) {
    const bool timed = !client.latencies.empty();
    const bool paced = client.measured &&
                       (options_.requests_per_second > 0 || options_.think_time > Duration::zero());
    TimePoint request_start = client.started;
    while (client.tally.ops < client.quota_ops) {
      if (paced) request_start = AwaitTurn(client);
      // However busy the machine, a closed loop's time is not up before its first request.
      if (stop_.load(std::memory_order_relaxed) && (paced || client.requests > 0 || !time_up_))
        break;
      Outcome outcome;
      Status status = client.issuer->Issue(client.quota_ops - client.tally.ops, outcome);
      if (outcome.tally.ops == 0) out_of_work_ = true;
      if (!status.ok() || outcome.tally.ops == 0) return status;
      if (timed) {
        const TimePoint now = Now();
        Record(client, outcome.kind, now - std::exchange(request_start, now));
      }
      ++client.requests;
      client.tally += outcome.tally;
      client.ops_so_far.store(client.tally.ops, std::memory_order_relaxed);
      if (outcome.pause > Duration::zero()) request_start = RestUntil(Now() + outcome.pause);
    }
    return {};
  }

  // Returns the time that the next request's latency counts from.
  TimePoint AwaitTurn(ClientThread& client) {
    if (options_.requests_per_second > 0) {
      constexpr double kNeverSeconds = 4e9;
      const double seconds = static_cast<double>(next_arrival_++) / options_.requests_per_second;
      const TimePoint due = start_ + FromSeconds(std::min(seconds, kNeverSeconds));
      if (due > Now()) RestUntil(due);
      return due;
    }
    // As TPC-C has it: exponential, and cut off at ten times the mean.
    const double factor = std::min(std::exponential_distribution<>()(client.think_times), 10.0);
    return RestUntil(Now() + FromSeconds(factor * Seconds(options_.think_time)));
  }

  // Returns the time of waking, which is early if the run ends.
  TimePoint RestUntil(TimePoint time) {
    MutexLock lock(mutex_);
    changed_.wait_until(lock, time, [this] { return stop_.load(); });
    return Now();
  }

  void Record(ClientThread& client, size_t kind, Duration latency) const {
    client.latencies[kind].Add(latency);
    if (!series_) return;
    const MutexLock lock(client.recent_mutex);
    client.recent.Add(latency);
  }

  void TakeSample() {
    if (!series_) return;
    RunTotals totals = {.elapsed = Now() - start_, .cpu_time = ProcessCpuTime() - cpu_at_start_};
    if (options_.count_storage) options_.count_storage(totals);
    LatencyHistogram latency;
    for (ClientThread& client : measured()) {
      const MutexLock lock(client.recent_mutex);
      totals.ops += client.ops_so_far.load();
      latency.Merge(std::exchange(client.recent, {}));
    }
    series_->Add(totals, latency);
  }

  uint64_t Backlog() {
    if (out_of_work_) return 0;
    const auto due =
        static_cast<uint64_t>(std::round(Seconds(limits_.duration) * options_.requests_per_second));
    uint64_t begun = 0;
    for (const ClientThread& client : measured()) begun += client.requests;
    return due - std::min(due, begun);
  }

  void Stop(Status cause) {
    const MutexLock lock(mutex_);
    if (failure_.ok()) failure_ = std::move(cause);
    stop_ = true;
    changed_.notify_all();
  }

  // False once the measured clients have ended, or one has failed.
  bool WaitUntil(TimePoint deadline) {
    MutexLock lock(mutex_);
    return !changed_.wait_until(
        lock, deadline, [this]() REQUIRES(mutex_) { return running_ == 0 || !failure_.ok(); });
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
      if (series_) wake = std::min(wake, start_ + series_->due());
      if (!WaitUntil(wake)) return stopped_early;

      const TimePoint now = Now();
      stopped_early = stopped_early || (options_.should_stop && options_.should_stop());
      if (!stop_ && (stopped_early || now >= deadline)) {
        time_up_ = !stopped_early;
        Stop({});
      }
      if (series_ && now >= start_ + series_->due()) TakeSample();
      for (size_t i = 0; i < due.size(); ++i) {
        if (due[i] > now) continue;
        const Watcher& watcher = options_.watchers[i];
        while (due[i] <= now) due[i] += watcher.period;
        if (Status status = watcher.notify(ProgressAt(now)); !status.ok()) Stop(std::move(status));
      }
    }
  }

  Progress ProgressAt(TimePoint now) {
    Progress progress = {.elapsed = now - start_};
    for (const ClientThread& client : measured()) {
      progress.ops += progress.client_ops.emplace_back(client.ops_so_far.load());
    }
    const uint64_t expected_ops =
        limits_.total_ops == kUnlimitedOps ? workload_.expected_ops : limits_.total_ops;
    if (expected_ops > 1) progress.fraction_done = Share(progress.ops, expected_ops);
    if (limits_.duration > Duration::zero()) {
      progress.fraction_done =
          std::max(progress.fraction_done, Seconds(progress.elapsed) / Seconds(limits_.duration));
    }
    return progress;
  }

  Measurement Collect() {
    Measurement measurement;
    if (options_.measure_latency) {
      for (const auto& kind : workload_.request_kinds) measurement.latencies.push_back({kind});
    }
    TimePoint first_start = TimePoint::max();
    for (const ClientThread& client : measured())
      first_start = std::min(first_start, client.started);
    for (const ClientThread& client : measured()) {
      measurement.elapsed = std::max(measurement.elapsed, client.ended - first_start);
      measurement.client_time += client.ended - client.started;
      measurement.total += measurement.clients.emplace_back(client.tally);
      for (size_t kind = 0; kind < client.latencies.size(); ++kind) {
        measurement.latencies[kind].histogram.Merge(client.latencies[kind]);
      }
    }
    return measurement;
  }

  const Workload& workload_;
  const RunLimits limits_;
  const RunOptions& options_;
  std::vector<ClientThread> clients_;
  std::optional<TimeSeries> series_;
  TimePoint start_;
  Duration cpu_at_start_{};
  std::atomic<uint64_t> next_arrival_ = 0;
  std::atomic<bool> time_up_ = false;
  std::atomic<bool> out_of_work_ = false;
  std::atomic<bool> released_ = false;
  std::atomic<bool> stop_ = false;  // Set under `mutex_`.

  Mutex mutex_;
  std::condition_variable changed_;
  size_t running_ GUARDED_BY(mutex_);  // Measured clients.
  Status failure_ GUARDED_BY(mutex_);
};

}  // namespace

Result<Measurement> Run(Workload& workload, const RunOptions& options) {
  return Runner(workload, workload.background, workload.limits, options).Run();
}

Result<Measurement> WarmUp(Workload& workload, uint64_t ops, const RunOptions& options) {
  Result<Measurement> measurement = Runner(workload, {}, {.total_ops = ops}, options).Run();
  for (const auto& client : workload.clients) client->EndWarmUp();
  return measurement;
}

Status InParallel(size_t count, const std::function<Status(size_t worker)>& work) {
  if (count == 0) return {};
  std::vector<Status> outcomes(count);
  std::vector<std::thread> threads;
  const auto run = [&](size_t worker) { outcomes[worker] = work(worker); };
  outcomes[0] = StartThreads(1, count, run, threads);
  if (outcomes[0].ok()) run(0);
  for (std::thread& thread : threads) thread.join();
  for (const Status& outcome : outcomes) WARMSTONE_RETURN_IF_ERROR(outcome);
  return {};
}

int UsableProcessors() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

}  // namespace warmstone
