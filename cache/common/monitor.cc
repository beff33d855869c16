#include "cache/common/monitor.h"

namespace warmstone {

void Monitor::AddCountsTo(FlashStatistics& statistics) const {
  statistics.hits = hits.Sum();
  statistics.row_hits = row_hits.Sum();
  statistics.misses = misses.Sum();
  statistics.bypassed = bypassed.Sum();
  statistics.admitted = admitted.Sum();
  statistics.refused_by_admission = refused_by_admission.Sum();
  statistics.refused_by_budget = refused_by_budget.Sum();
  statistics.refused_too_large = refused_too_large.Sum();
  statistics.dropped = dropped.Sum();
  statistics.evicted = evicted.Sum();
  statistics.reinserted = reinserted.Sum();
  statistics.bytes_read = bytes_read.Sum();
  statistics.bytes_written = bytes_written.Sum();
  statistics.io_errors = io_errors.Sum();
  statistics.damaged_entries = damaged_entries.Sum();
  statistics.refills_running = refill.running;
  statistics.refill_listed = refill.listed_entries;
  statistics.refilled = refill.restored_entries;
  const MutexLock lock(mutex_);
  statistics.last_error = last_error_;
  for (FlashDeviceStatistics& device : statistics.by_device) {
    const auto found = devices_.find(device.path);
    if (found == devices_.end()) continue;
    device.bytes_written = found->second.bytes_written;
    device.io_errors = found->second.io_errors;
    device.uptime_nanoseconds = NanosecondsOf(SystemClock().Now() - found->second.opened);
  }
}

}  // namespace warmstone
