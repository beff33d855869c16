// The one writer of report files.
#pragma once

#include <string>

#include "bench/report/results.h"
#include "warmstone/status.h"

namespace warmstone {

// An empty path asks for nothing.
struct ReportFiles {
  std::string json;
  std::string csv;
  std::string html;
  std::string charts_dir;  // Gets each chart of the page as an SVG file.

  bool any() const { return !(json.empty() && csv.empty() && html.empty() && charts_dir.empty()); }
};

// Fails if one of them could not be written, so that no long run is wasted. Creates nothing.
Status CheckReportFiles(const ReportFiles& files);

// Writes all that it can, and returns the first failure.
Status WriteReports(const Results& results, const ReportFiles& files);

}  // namespace warmstone
