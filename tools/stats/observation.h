// What can be learnt of a database from outside the program that uses it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/report/report_table.h"
#include "db/metrics/saved_statistics.h"
#include "tools/json_output.h"

namespace warmstone {

struct Observation {
  const Statistics& statistics() const { return figures.statistics; }

  std::string directory;  // Absolute.
  bool writer_running = false;
  // If false, `figures` holds only the tables' names and sizes.
  bool saved = false;
  SavedStatistics figures;
  double age_seconds = 0;
  uint64_t endurance_bytes = 0;  // Of each flash device; 0 if the user has not said.
};

// Whether another process has the database open for writing. It must not be this one, which would
// lose its lock.
bool HasRunningWriter(const std::string& directory);

// Sentences on how old the figures are, whose they are, and whether a writer is running.
std::vector<std::string> DescribeSource(const Observation& observation);
Json SourceJson(const Observation& observation);

// What has been written to each flash device, and the life that implies.
ReportTable DeviceTable(const Observation& observation);
ReportTable LatencyTable(const Observation& observation);
// All there is to show if nothing was saved.
ReportTable TableSizes(const Observation& observation);

// Such as "85.0 us", "12.0 s" or "3.50 days".
std::string FormatTime(uint64_t nanoseconds);
std::string FormatCount(uint64_t count);
// Such as "12.5%"; "-" if `whole` is 0.
std::string FormatShare(uint64_t part, uint64_t whole);

}  // namespace warmstone
