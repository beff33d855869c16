#include "bench/run/runner.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include "bench/report/text_report.h"
#include "bench/run/pacer.h"
#include "test/support/catch.h"
#include "util/text.h"

namespace warmstone {
namespace {

using namespace std::chrono_literals;
using Script = std::function<Status(uint64_t most_ops, Outcome& outcome)>;

Workload Scripted(size_t clients, RunLimits limits, const Script& script) {
  return ClientGroup{.count = static_cast<int64_t>(clients), .limits = limits}.Make(
      {"even", "odd"}, [&](uint64_t /*seed*/) { return NewClient(script); });
}

// Only being woken by the end of the run lets a test with this client finish.
Status RestForLong(uint64_t /*most_ops*/, Outcome& outcome) {
  outcome.pause = 1h;
  return {};
}

TEST_CASE("the runner shares out an exact count, whatever the clients and their batches") {
  const size_t clients = GENERATE(1, 7, 512);
  Workload workload = Scripted(clients, {.total_ops = 10'007}, [](uint64_t most, Outcome& outcome) {
    outcome.tally.ops = std::min<uint64_t>(most, 3);
    outcome.tally.bytes = 10 * outcome.tally.ops;
    return Status();
  });
  const Measurement measurement = Unwrap(Run(workload, {}));
  CHECK(measurement.total.ops == 10'007);
  CHECK(measurement.total.bytes == 100'070);
  REQUIRE(measurement.clients.size() == clients);
  CHECK(measurement.clients.front().ops - measurement.clients.back().ops <= 1);
  CHECK(measurement.latencies.empty());
  CHECK_FALSE(measurement.stopped_early);
}

TEST_CASE("warm-up is counted apart, and latency is kept for each kind of request") {
  std::atomic<int> calls = 0;
  Workload workload = Scripted(4, {}, [&](uint64_t /*most_ops*/, Outcome& outcome) {
    const int call = calls++;
    outcome.kind = call % 2;
    if (call >= 1011) outcome.tally.ops = 0;
    return Status();
  });
  CHECK(Unwrap(WarmUp(workload, 10, {})).total.ops == 10);
  const Measurement measurement = Unwrap(Run(workload, {.measure_latency = true}));
  CHECK(measurement.total.ops == 1001);
  CHECK(measurement.latencies.at(0).histogram.count() == 501);
  CHECK(measurement.latencies.at(1).histogram.count() == 500);
  CHECK(measurement.OverallLatency().count() == 1001);
}

TEST_CASE("background clients run beside the others, and are not measured") {
  std::atomic<bool> background_ran = false;
  Workload workload = Scripted(2, {.total_ops = 6}, [&](uint64_t /*most*/, Outcome& /*outcome*/) {
    background_ran.wait(false);
    return Status();
  });
  workload.background.push_back(NewClient([&](uint64_t most_ops, Outcome& outcome) {
    background_ran = true;
    background_ran.notify_all();
    return RestForLong(most_ops, outcome);
  }));
  const Measurement measurement = Unwrap(Run(workload, {}));
  CHECK(measurement.total.ops == 6);
  CHECK(measurement.clients.size() == 2);
}

TEST_CASE("a run without a count ends") {
  Workload workload = Scripted(3, {}, RestForLong);

  SECTION("when its time is up") {
    workload.limits.duration = 10ms;
    CHECK_FALSE(Unwrap(Run(workload, {})).stopped_early);
  }
  SECTION("when it is told to") {
    uint64_t ops_seen = 0;
    const auto watch = [&](const Progress& progress) {
      ops_seen = progress.ops;
      return Status();
    };
    const Measurement measurement = Unwrap(
        Run(workload, {.watchers = {{1ms, watch}}, .should_stop = [&] { return ops_seen == 3; }}));
    CHECK(measurement.stopped_early);
    CHECK(measurement.total.ops == 3);
  }
  SECTION("when a client fails") {
    workload.background.push_back(NewClient(
        [](uint64_t /*most*/, Outcome& /*outcome*/) { return Status(StatusCode::kIoError, "x"); }));
    CHECK(Run(workload, {}).status().code() == StatusCode::kIoError);
  }
  SECTION("when a watcher fails") {
    const auto fail = [](const Progress& /*progress*/) { return Status(StatusCode::kNoSpace, ""); };
    CHECK(Run(workload, {.watchers = {{1ms, fail}}}).status().code() == StatusCode::kNoSpace);
  }
}

// These three assert only the least time that a sleep takes, which no busy machine can undercut.
TEST_CASE("at a fixed rate, latency counts from when a request was due") {
  int calls = 0;
  Workload workload = Scripted(1, {.total_ops = 100}, [&](uint64_t /*most*/, Outcome& /*outcome*/) {
    if (calls++ == 0) std::this_thread::sleep_for(100ms);
    return Status();
  });
  // All fall due during the first one's stall, and the last has waited 90 ms by then.
  const Measurement stalled =
      Unwrap(Run(workload, {.measure_latency = true, .requests_per_second = 10'000}));
  CHECK(stalled.OverallLatency().count() == 100);
  CHECK(stalled.OverallLatency().MinMicroseconds() >= 90'000);
}

TEST_CASE("clients share one rate, and what they cannot begin in time is the backlog") {
  const auto slow = [](uint64_t /*most*/, Outcome& /*outcome*/) {
    std::this_thread::sleep_for(20ms);
    return Status();
  };
  Workload few = Scripted(2, {.duration = 50ms}, slow);
  const Measurement overloaded = Unwrap(Run(few, {.requests_per_second = 1e6}));
  CHECK(overloaded.total.ops + overloaded.backlog == 50'000);

  Workload many = Scripted(64, {.total_ops = 64}, slow);
  const TimePoint start = SystemClock().Now();
  CHECK(Unwrap(Run(many, {.requests_per_second = 500})).backlog == 0);
  CHECK(SystemClock().Now() - start >= 126ms);
}

TEST_CASE("thinking clients rest before each request, and wake when the run ends") {
  const auto nothing = [](uint64_t /*most*/, Outcome& /*outcome*/) { return Status(); };
  Workload counted = Scripted(4, {.total_ops = 400}, nothing);
  CHECK(Unwrap(Run(counted, {.think_time = 1ms})).client_time >= 300ms);
  Workload timed = Scripted(512, {.duration = 10ms}, nothing);
  CHECK(Unwrap(Run(timed, {.think_time = 24h})).total.ops == 0);
}

TEST_CASE("a time series accounts for every operation and disk read") {
  std::atomic<uint64_t> reads = 0;
  Workload workload = Scripted(8, {.duration = 30ms}, [&](uint64_t /*most*/, Outcome& /*outcome*/) {
    reads += 2;
    return Status();
  });
  const auto count_storage = [&reads](RunTotals& totals) { totals.disk_reads = reads; };
  const Measurement measurement = Unwrap(Run(
      workload, {.measure_latency = true, .sample_period = 2ms, .count_storage = count_storage}));
  SeriesSample sum;
  for (const SeriesSample& sample : measurement.series) {
    sum.ops += sample.ops;
    sum.disk_reads += sample.disk_reads;
    sum.length += sample.length;
    CHECK(sample.end == sum.length);
  }
  CHECK(sum.ops == measurement.total.ops);
  CHECK(sum.disk_reads == 2 * sum.ops);
}

TEST_CASE("a time series joins a short end to the sample before, and stays bounded") {
  TimeSeries series(1s, 2);
  LatencyHistogram latency;
  latency.Add(1ms);
  series.Add({.elapsed = 1s, .cpu_time = 1s, .ops = 1}, latency);
  latency.Add(4ms);
  series.Add({.elapsed = 1250ms, .cpu_time = 1s, .ops = 3}, latency);
  REQUIRE(series.samples().size() == 1);
  CHECK(series.samples()[0].ops == 3);
  CHECK(series.samples()[0].mean_us == Approx(2000));
  CHECK(series.samples()[0].cpu_idle == Approx(0.6));

  while (series.due() < 365 * 24h) series.Add({.elapsed = series.due()}, {});
  CHECK(series.samples().size() < 16'000);
}

TEST_CASE("the pacer spaces writes out, and forgives only a short stall") {
  ManualClock clock;
  Pacer pacer(Pacer::Steady(1000), clock);
  CHECK(pacer.PauseAfter(500) == 500ms);
  CHECK(pacer.PauseAfter(500) == 1s);
  clock.Advance(1h);
  CHECK(pacer.PauseAfter(100) == 0s);
  CHECK(pacer.PauseAfter(100) == 100ms);
  CHECK(Pacer(Pacer::Steady(0), clock).PauseAfter(kGiB) == 0s);
}

TEST_CASE("percentiles are within 1% at every scale") {
  const Duration unit = GENERATE(Duration(10ns), Duration(1us), Duration(1s));
  const double unit_microseconds = Seconds(unit) * 1e6;
  LatencyHistogram all;
  LatencyHistogram slow_half;
  CHECK(all.PercentileMicroseconds(99) == 0);
  for (int i = 1; i <= 1000; ++i) (i <= 500 ? all : slow_half).Add(i * unit);
  all.Merge(slow_half);
  for (const double percent : {1.0, 50.0, 99.0, 100.0}) {
    CHECK(all.PercentileMicroseconds(percent) / unit_microseconds ==
          Approx(10 * percent).epsilon(0.01));
  }
  CHECK(all.MinMicroseconds() / unit_microseconds == Approx(1));
  CHECK(all.MaxMicroseconds() / unit_microseconds == Approx(1000));
  CHECK(all.MeanMicroseconds() / unit_microseconds == Approx(500.5));
  CHECK(all.DeviationMicroseconds() / unit_microseconds == Approx(288.675));
}

TEST_CASE("a histogram has db_bench's layout and buckets") {
  RequestLatency latency = {"read"};
  for (const Duration time : {500ns, 1500ns, 1500ns, 160'000ns}) latency.histogram.Add(time);
  CHECK(FormatHistogram(latency) ==
        "Microseconds per read:\n"
        "Count: 4 Average: 40.8750  StdDev: 68.78\n"
        "Min: 0  Median: 1.4960  Max: 160\n"
        "Percentiles: P50: 1.50 P75: 1.50 P99: 160.00 P99.9: 160.00 P99.99: 160.00\n"
        "------------------------------------------------------\n"
        "[       0,       1 ]        1  25.000%  25.000% #####\n"
        "(       1,       2 ]        2  50.000%  75.000% ##########\n"
        "(     110,     170 ]        1  25.000% 100.000% #####\n\n");
}

StepResult TwoSecondRead(std::string_view device, uint64_t ops) {
  StepResult step = {.name = "readrandom", .reads = true, .summary = "(5 of 8 found)"};
  step.configuration.data = Unwrap(DeviceProfile::Parse(device));
  step.configuration.name = DeriveName(step.configuration);
  step.measurement = {.elapsed = 2s, .client_time = 8s, .total = {.ops = ops, .bytes = 3 * kMiB}};
  step.usage.disk.reads = 250;
  return step;
}

TEST_CASE("a step's lines say what was emulated, and when the real device could not keep up") {
  const std::string result_line =
      "readrandom   :    8000.000 micros/op 500 ops/sec 2.000 seconds 1000 operations;    1.5 MB/s "
      "(5 of 8 found)\n";
  CHECK(FormatStep(TwoSecondRead("real", 1000)) ==
        result_line + "  0.250 disk reads/op, no flash\n");

  StepResult step = TwoSecondRead("nvme", 1000);
  step.usage.emulated_devices = {{"data", "nvme", {.timed_calls = 200, .slower_than_profile = 50}}};
  CHECK(FormatStep(step) ==
        result_line +
            "  0.250 disk reads/op, no flash; data on emulated nvme\n"
            "  the real device was slower than the emulated nvme (data) in 25% of 200 calls\n");
}

TEST_CASE("a comparison sets each step against the same step of the first configuration") {
  Results results = {.steps = {TwoSecondRead("hdd", 1000), TwoSecondRead("hdd", 4000),
                               TwoSecondRead("ssd", 3000), TwoSecondRead("ssd", 2000)}};
  results.steps[1].position = results.steps[3].position = 1;
  std::string gains;
  for (const std::string table = FormatComparison(results);
       const std::string_view line : Split(table, '\n')) {
    if (line.find("(emulated)") != std::string_view::npos) gains += line.substr(line.rfind(' '));
  }
  CHECK(gains == " 1.00x 3.00x 1.00x 0.50x");
}

}  // namespace
}  // namespace warmstone
