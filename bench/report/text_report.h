// Results for a terminal, and for the scripts that read db_bench's output. Each function returns
// whole lines. Only a result line starts with its step's name.
#pragma once

#include <string>

#include "bench/report/results.h"
#include "warmstone/statistics.h"

namespace warmstone {

std::string FormatHeader(const Setup& setup, const StoreFlags& store, int64_t seed,
                         const std::string& workload_lines);
// Opens the part of the output that belongs to one configuration.
std::string FormatConfiguration(const Configuration& configuration, const StoreFlags& store);

// db_bench's result line, then what the storage did, and whether it was emulated.
std::string FormatStep(const StepResult& step);
// In db_bench's layout.
std::string FormatHistogram(const RequestLatency& latency);
std::string FormatStatistics(const Statistics& statistics);

// The end of a comparison, a sweep or an experiment: each part's table, published figures and
// findings, and then the notes.
std::string FormatComparison(const Results& results);

}  // namespace warmstone
