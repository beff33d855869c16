// What the terminal and the HTML page both say about a part of the results, before either lays it
// out. No text here is escaped yet.
#pragma once

#include "bench/report/part_results.h"
#include "cli/report/report_table.h"

namespace warmstone {

struct Verdict {
  std::string claim;
  std::optional<double> value;  // None if the runs that it needs were not made.
  bool holds = false;
  std::string evidence;     // Such as "3.42x; needs at least 3x".
  std::string explanation;  // Empty if it holds.

  std::string Word() const { return !value ? "not measured" : holds ? "holds" : "does not hold"; }
};

// Each has no rows if there is nothing to show.
ReportTable ResultsTable(const PartResults& part);
ReportTable PublishedTable(const PartResults& part);
// Where each query's time went, with its runs side by side.
ReportTable QueryTable(const StepList& steps);
std::vector<Verdict> JudgeFindings(const PartResults& part);

// Sentences on what makes a result less than it seems, such as a real device that was too slow.
std::vector<std::string> Caveats(const StepResult& step);

inline constexpr const char* kQuickWarning =
    "This was a quick run, too short and too small for its figures to mean much.";

}  // namespace warmstone
