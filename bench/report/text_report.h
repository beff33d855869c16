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
std::string FormatConfiguration(const Configuration& configuration, const std::string& db);

// db_bench's result line, then what the storage did, and whether it was emulated.
std::string FormatStep(const StepResult& step);
std::string FormatSkipped(const std::string& name, const std::string& reason);
// In db_bench's layout.
std::string FormatHistogram(const RequestLatency& latency);
std::string FormatStatistics(const Statistics& statistics);

// The end of a comparison, a sweep or an experiment: each part's table, published figures and
// findings, and then the notes.
std::string FormatComparison(const Results& results);

// These two describe a run that is under way. The first has no line end.
std::string FormatProgress(const std::string& activity, const Progress& progress);
// db_bench's lines for --stats_interval_seconds, one for each client.
std::string FormatInterval(const Progress& before, const Progress& now, bool emulated);

}  // namespace warmstone
