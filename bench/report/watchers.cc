#include "bench/report/watchers.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>
#include <ctime>
#include <utility>

#include "cli/console.h"
#include "cli/report/output_file.h"
#include "util/errors.h"

namespace warmstone {
namespace {

std::string FormatProgress(const std::string& activity, const Progress& progress) {
  const double seconds = Seconds(progress.elapsed);
  std::string text = fmt::format("{}: {:.1f} s", activity, seconds);
  if (progress.fraction_done >= 0) text += fmt::format(", {:.0f}%", 100 * progress.fraction_done);
  if (progress.ops == 0) return text;
  return text + fmt::format(", {} ops, {:.0f} ops/sec", progress.ops,
                            static_cast<double>(progress.ops) / seconds);
}

// A line for each client.
std::string FormatInterval(const Progress& before, const Progress& now, bool emulated) {
  const std::time_t unix_time = std::time(nullptr);
  std::tm date = {};
  localtime_r(&unix_time, &date);
  const double interval = Seconds(now.elapsed - before.elapsed);
  const double elapsed = Seconds(now.elapsed);
  std::string text;
  for (size_t i = 0; i < now.client_ops.size(); ++i) {
    const uint64_t total = now.client_ops[i];
    const uint64_t recent = total - (before.client_ops.empty() ? 0 : before.client_ops[i]);
    text += fmt::format(
        "{:%Y/%m/%d-%H:%M:%S} ... thread {}: ({},{}) ops and ({:.1f},{:.1f}) ops/second in "
        "({:.6f},{:.6f}) seconds{}\n",
        date, i, recent, total, static_cast<double>(recent) / interval,
        static_cast<double>(total) / elapsed, interval, elapsed, emulated ? ", emulated" : "");
  }
  return text;
}

}  // namespace

Watcher ProgressWatcher(std::string activity) {
  const auto show = [activity = std::move(activity)](const Progress& progress) {
    ShowProgress(Interrupted() ? "finishing the current request; Ctrl-C again quits at once"
                               : FormatProgress(activity, progress));
    return Status();
  };
  return {std::chrono::milliseconds(500), show};
}

Watcher IntervalWatcher(Duration period, bool emulated, const Store* store) {
  auto print = [emulated, store, before = Progress()](const Progress& now) mutable {
    PrintErr(FormatInterval(std::exchange(before, now), now, emulated));
    if (store == nullptr) return Status();
    const Result<std::string> statistics = store->GetRocksDbProperty("rocksdb.stats");
    if (statistics.ok()) PrintErr(*statistics);
    return statistics.status();
  };
  return {period, std::move(print)};
}

Result<Watcher> CsvWatcher(Duration period, const std::string& path) {
  WARMSTONE_RETURN_IF_ERROR(ReplaceFile(path, "secs_elapsed,interval_qps\n"));
  auto append = [path, ops_before = uint64_t{0}](const Progress& now) mutable {
    const uint64_t ops = now.ops - std::exchange(ops_before, now.ops);
    return AppendToFile(path, fmt::format("{},{}\n", std::lround(Seconds(now.elapsed)), ops));
  };
  return Watcher{period, std::move(append)};
}

}  // namespace warmstone
