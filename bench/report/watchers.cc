#include "bench/report/watchers.h"

#include <cmath>
#include <cstdint>
#include <utility>

#include "bench/report/text_report.h"
#include "cli/console.h"
#include "cli/report/output_file.h"
#include "util/errors.h"

namespace warmstone {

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
    return AppendToFile(
        path, std::to_string(std::lround(Seconds(now.elapsed))) + "," + std::to_string(ops) + "\n");
  };
  return Watcher{period, std::move(append)};
}

}  // namespace warmstone
