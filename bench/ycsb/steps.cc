#include "bench/ycsb/steps.h"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <utility>

#include "bench/kv/clients.h"
#include "bench/run/testbed.h"
#include "bench/ycsb/user_table.h"
#include "bench/ycsb/workload.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

struct YcsbStep {
  std::string_view name;
  char letter;
  std::string_view help;
};

constexpr std::array kYcsbSteps = {
    YcsbStep{"ycsba", 'a', "YCSB A: half reads, half updates"},
    YcsbStep{"ycsbb", 'b', "YCSB B: 95% reads, 5% updates"},
    YcsbStep{"ycsbc", 'c', "YCSB C: only reads"},
    YcsbStep{"ycsbd", 'd', "YCSB D: 95% reads of the latest records, 5% inserts"},
    YcsbStep{"ycsbe", 'e', "YCSB E: 95% scans of up to 100 records, 5% inserts"},
    YcsbStep{"ycsbf", 'f', "YCSB F: half reads, half read-modify-writes"},
    YcsbStep{"ycsb", '-', "The YCSB workload in --ycsb_properties"},
};

}  // namespace

void YcsbSteps::AddFlags(FlagSet& flags) {
  flag_set_ = &flags;
  flags.Text("ycsb_properties", files_, "FILE,...",
             "YCSB's properties files, laid in turn over each YCSB step's own values");
}

std::vector<Step> YcsbSteps::Steps() const {
  std::vector<Step> steps;
  for (const YcsbStep& step : kYcsbSteps) {
    const char letter = step.letter;
    Step& added = steps.emplace_back(Step{step.name, StepRole::kRead, step.help});
    added.make_workload = [this, letter](const StepContext& context) {
      return MakeWorkload(letter, context);
    };
    added.load = [this, letter](const StepContext& context) {
      return LoadYcsbTable(context.testbed.engine(), workloads_.at(letter), kv_.compression_ratio);
    };
  }
  return steps;
}

Status YcsbSteps::Resolve(const StepUse& use) {
  if (files_.empty() && use.Count("ycsb") > 0) {
    return InvalidArgument("ycsb needs --ycsb_properties=FILE; ycsba to ycsbf need none");
  }
  for (const std::string_view path : Split(files_, ',')) {
    if (!path.empty()) WARMSTONE_RETURN_IF_ERROR(overrides_.Read(std::string(path)));
  }
  for (const YcsbStep& step : kYcsbSteps) {
    if (use.Count(step.name) == 0) continue;
    Result<YcsbProperties> properties = overrides_.Over(CoreYcsbWorkload(step.letter));
    if (!properties.ok()) return InvalidArgument(files_ + ": " + properties.status().message());
    if (properties->recordcount == 0 || flag_set_->given("num")) properties->recordcount = kv_.num;
    workloads_[step.letter] = *std::move(properties);
  }
  return {};
}

std::string YcsbSteps::Prepare() const {
  if (workloads_.empty()) return "";
  for (const std::string& warning : overrides_.warnings()) PrintDiagnostic("warning", warning);
  const YcsbProperties& table = workloads_.begin()->second;
  return fmt::format("YCSB:       {} records of {} fields, each of {}{} bytes\n", table.recordcount,
                     table.fieldcount, table.fieldlengthdistribution == "constant" ? "" : "up to ",
                     table.fieldlength);
}

Result<Workload> YcsbSteps::MakeWorkload(char letter, const StepContext& context) const {
  const YcsbProperties& properties = workloads_.at(letter);
  const RunFlags& run = context.run;
  Result<Workload> workload = NewYcsbWorkload(
      context.testbed.engine(), {properties, run.threads, context.seed, kv_.compression_ratio,
                                 WriteOptionsFor(kv_, context.warming_up)});
  if (!workload.ok()) return workload;
  workload->limits = run.Limits();
  const bool file_limits = properties.operationcount > 0 || properties.maxexecutiontime > 0;
  if (file_limits && run.duration == 0 && run.reads < 0) {
    workload->limits = {.duration = std::chrono::seconds(properties.maxexecutiontime)};
    if (properties.operationcount > 0) workload->limits.total_ops = properties.operationcount;
  }
  return workload;
}

}  // namespace warmstone
