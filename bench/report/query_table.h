#pragma once

#include "bench/report/step_list.h"
#include "cli/report/report_table.h"

namespace warmstone {

// Where each query's time went, with its runs side by side. No rows if the steps ran no queries.
ReportTable QueryTable(const StepList& steps);

}  // namespace warmstone
