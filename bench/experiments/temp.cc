#include <string>
#include <utility>

#include "bench/experiments/experiment.h"

namespace warmstone {
namespace {

constexpr const char* kSpillsOnDisk = "spills on hdd";
constexpr const char* kSpillsOnFlash = "spills on ssd";

Quantity FlashSpillsOverDisk(const char* swept) {
  return {metric::kSeconds,
          {.config = kSpillsOnFlash, .swept = swept},
          Selector{.config = kSpillsOnDisk, .swept = swept}};
}

Part ShrinkingMemory(std::string title, const std::string& step) {
  return {
      .title = std::move(title),
      .flags = "--benchmarks=" + step,
      .sides = {{kSpillsOnDisk, "--temp_device=hdd"}, {kSpillsOnFlash, "--temp_device=ssd"}},
      .charts = {{.title = "Time", .metric = metric::kSeconds, .x = "work_memory", .log_x = true},
                 {.title = "Passes", .metric = "spill_passes", .x = "work_memory", .log_x = true}},
      .findings = {{.claim = "With 32 MiB nothing spills",
                    .quantity = {"spill_passes", {.swept = "work_memory=32M"}},
                    .at_most = 0},
                   {.claim = "With 4 MiB and one pass, flash saves time",
                    .quantity = FlashSpillsOverDisk("work_memory=4M"),
                    .at_most = 0.9},
                   {.claim = "With 256 KiB it takes several passes",
                    .quantity = {"spill_passes", {.swept = "work_memory=256K"}},
                    .at_least = 2},
                   {.claim = "Flash then saves over two thirds of the time",
                    .quantity = FlashSpillsOverDisk("work_memory=256K"),
                    .at_most = 0.33}},
  };
}

}  // namespace

Experiment TempExperiment() {
  return {
      .name = "temp",
      .title = "Sorts and joins that spill to disk or to flash",
      .study = "Guy Harrison, Evaluating the options for exploiting SSD (2011)",
      .flags = "--scale=0.05 --dop=1 --compare=ssd:8 --sweep=work_memory=32M,4M,1M,256K",
      .quick = "--scale=0.001 --sweep=work_memory=32M,128K",
      .also_scaled = {"work_memory"},
      .parts = {ShrinkingMemory("Sorting the orders", "dss_sort"),
                ShrinkingMemory("Joining the line items to them", "dss_join")},
      .notes =
          {("Harrison's figures 4.5 and 4.6 show sorts, without numbers: flash helps one pass, "
            "and several passes far more. The join is our addition."),
           ("Less memory costs twice. There are more passes, and the buffers shrink, so that "
            "the same bytes take more and smaller requests, each with a seek on a disk."),
           "The tables are on flash on both sides, so that only the spills' device differs."},
  };
}

}  // namespace warmstone
