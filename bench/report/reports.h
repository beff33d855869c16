// The reports that go to files.
#pragma once

#include <string>

#include "bench/report/results.h"
#include "warmstone/status.h"

namespace warmstone {

// {"setup": {...}, "results": [...]}, as docs/reports.md describes it.
std::string FormatJson(const Results& results);
// RFC 4180 with LF line ends: a header, and a line for each result.
std::string FormatCsv(const Results& results);
// One page with its styles and charts inside. It has no script, and fetches nothing.
std::string FormatHtml(const Results& results);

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
