#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/kv/kv_flags.h"
#include "bench/kv/steps.h"
#include "bench/run/configuration.h"
#include "bench/run/testbed.h"
#include "cli/flags.h"
#include "warmstone/status.h"

namespace warmstone {

struct ReportFlags {
  bool histogram = false;
  int64_t stats_interval_seconds = 0;
  int64_t stats_per_interval = 0;
  int64_t report_interval_seconds = 0;
  std::string report_file = "report.csv";
  std::string json;
};

// A valid command line, with every default filled in.
struct Command {
  // For --help and --version. Unless it is empty, there is nothing to run.
  std::string text_to_print;

  std::vector<Step> steps;
  int64_t warmup_reads = 0;
  bool fast_load = false;
  // A comparison runs each configuration in scratch directories. Otherwise there is only one.
  bool compare = false;
  std::vector<Configuration> configurations;

  KvFlags workload;
  StoreFlags store;
  ReportFlags report;
  std::vector<std::pair<std::string, FlagValue>> flag_values;

  size_t CountReplays() const;
};

// `arguments` exclude the program's name. Every error is the user's. It creates nothing.
Result<Command> ParseCommandLine(std::span<const std::string> arguments);

}  // namespace warmstone
