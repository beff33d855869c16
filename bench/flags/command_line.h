#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/report/reports.h"
#include "bench/run/configuration.h"
#include "bench/run/step.h"
#include "bench/run/testbed.h"
#include "cli/flags.h"
#include "warmstone/status.h"

namespace warmstone {

// The groups of flags that say nothing about the data or the requests.
inline constexpr const char* kComparingFlags = "Comparing";
inline constexpr const char* kFlashFlags = "Flash";
inline constexpr const char* kDeviceFlags = "Device";
inline constexpr const char* kReportingFlags = "Reporting";

struct FlagTraits {
  std::string name;
  std::string group;
  FlagReach reach = FlagReach::kData;
  bool fractional = false;
};

// `name` is spelled with underscores. An unknown one is an error with the nearest valid one.
Result<FlagTraits> TraitsOf(std::string_view name);

// Whether any is under "Comparing", whatever its value. The user's database is then left alone.
bool AsksForComparison(const GivenFlags& flags);

// A command line whose flags are each valid, whether or not they go together.
struct Arguments {
  // For --help and --version. Unless it is empty, there is nothing to run.
  std::string text_to_print;
  GivenFlags flags;
};

// `words` exclude the program's name. Every error is the user's.
Result<Arguments> ReadArguments(std::span<const std::string> words);

struct ReportFlags {
  bool histogram = false;
  double sample_seconds = 1;
  int64_t stats_interval_seconds = 0;
  int64_t stats_per_interval = 0;
  int64_t report_interval_seconds = 0;
  std::string report_file = "report.csv";
  ReportFiles files;
  Pricing pricing;
};

// One point of a sweep, or a command line without any: valid, with every default filled in.
struct Command {
  std::vector<std::shared_ptr<Family>> families;  // Those that have a step here.
  std::vector<Step> steps;
  bool fast_load = false;
  int64_t repeats = 1;
  bool interleave = false;
  // It is a comparison, whose runs are in scratch directories. Otherwise there is one
  // configuration.
  bool scratch = false;
  std::vector<Configuration> configurations;

  RunFlags run;
  StoreFlags store;
  ReportFlags report;
  GivenFlags given;  // Each flag at most once.
  std::vector<std::pair<std::string, FlagValue>> flag_values;

  StepUse Use() const { return {steps, run, store.use_existing_db, scratch}; }
  // Whether the flag was given a value that is not empty.
  bool Gives(std::string_view flag) const;
  // How many of the first steps are loading, by --fast_load.
  size_t CountLoadingSteps() const;
};

// It takes no notice of --sweep and --experiment, and creates nothing. Every error is the user's.
Result<Command> MakeCommand(const GivenFlags& flags, bool one_of_many);

}  // namespace warmstone
