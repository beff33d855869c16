#include <fmt/format.h>

#include <algorithm>

#include "bench/experiments/experiment.h"

namespace warmstone::experiments {

namespace {

struct NamedPoint {
  std::string words;
  Quantity rate;
};

NamedPoint SweptPoint(const std::string& swept) { return {"At " + swept, Rate("auto", swept)}; }
NamedPoint StepPoint(const char* words, size_t position) {
  return {words, Rate("auto").AtPosition(position)};
}

// Another experiment's part, whose side with the flash cache runs in each mode.
Part InEachMode(const Experiment& experiment, size_t part_index,
                const std::vector<NamedPoint>& points) {
  const Part& source = experiment.parts[part_index];
  const Side& cached = *std::ranges::find(source.sides, "hdd+flash", &Side::name);
  Part part = {.title = fmt::format("{}, part {}", experiment.name, part_index + 1),
               .flags = fmt::format("{} {}", experiment.flags, source.flags),
               .quick = fmt::format("{} {}", experiment.quick, source.quick),
               .charts = {Bars("Throughput", metric::kOpsPerSecond),
                          Bars("Disk reads", metric::kDiskReadsPerOp)}};
  for (const std::string mode : {"auto", "blocks", "victim"}) {
    part.sides.push_back(
        {mode, fmt::format("{} --flash_mode={}", cached.flags, mode), cached.quick});
    if (mode == "auto") continue;
    for (const NamedPoint& point : points) {
      part.findings.push_back(
          {fmt::format("{}, the default is within a tenth of {}, or ahead", point.words, mode),
           point.rate.Over(mode), AtLeast(0.9)});
    }
  }
  return part;
}

}  // namespace

Experiment Modes() {
  const auto over_events = [](size_t steady, size_t restarted, size_t compacted) {
    return std::vector{StepPoint("When steady", steady), StepPoint("After a restart", restarted),
                       StepPoint("After a compaction", compacted)};
  };
  Part tpcc = InEachMode(Tpcc(), 0, {SweptPoint("flash_size=12M"), SweptPoint("flash_size=48M")});
  tpcc.flags += " --sweep=flash_size=12M,48M";
  tpcc.quick += " --flash_size=12M";
  return {
      .name = "modes",
      .title = "Is the default mode as good as the best?",
      .also_scaled = {"write_buffer_size"},
      .parts = {InEachMode(Petstore(), 0,
                           {SweptPoint("petstore_range=0.018"), SweptPoint("petstore_range=0.09"),
                            SweptPoint("petstore_range=0.18"), SweptPoint("petstore_range=0.36")}),
                tpcc, InEachMode(Dss(), 0, {{"Over all reports", Rate("auto")}}),
                InEachMode(Peers(), 1, over_events(2, 4, 7)),
                InEachMode(Peers(), 2, over_events(1, 4, 6)),
                InEachMode(Peers(), 3, over_events(2, 4, 6))},
      .notes = {"Each part is that of another experiment, whose report describes the work. The "
                "experiment ssd_options compares the modes itself."},
  };
}

}  // namespace warmstone::experiments
