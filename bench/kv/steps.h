// The steps that --benchmarks can name.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/kv/kv_flags.h"
#include "bench/run/workload.h"
#include "warmstone/status.h"

namespace warmstone {

class Testbed;
struct Measurement;

// What it refers to outlives the step's workload.
struct StepContext {
  Testbed& testbed;
  const KvFlags& flags;
  uint64_t seed = 0;
  uint64_t expected_trace_ids = 0;  // 0 means unknown.
};

enum class StepRole {
  kFill,  // Starts from an empty database.
  kWrite,
  kRead,  // May write too. It can be warmed up.
  kMaintain,
  kReopen,
  kStats,  // Only prints.
};

struct Step {
  std::string_view name;
  StepRole role = StepRole::kRead;
  std::string_view help;
  Result<Workload> (*make_workload)(const StepContext& context) = nullptr;
  // The end of the result line, such as "(5 of 8 found)". Null if it has none.
  std::string (*summarize)(const Measurement& measurement) = nullptr;
};

std::span<const Step> AllSteps();

// Reads "fillseq,readrandom". An unknown name is kInvalidArgument, with the nearest valid one.
Result<std::vector<Step>> ParseSteps(std::string_view list);

}  // namespace warmstone
