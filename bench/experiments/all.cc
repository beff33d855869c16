#include "bench/experiments/experiment.h"

namespace warmstone::experiments {

std::span<const Experiment> All() {
  static const std::vector<Experiment> all = {
      Devices(),    OltpReadonly(), OltpReadwrite(), Petstore(),    Tpcc(),
      SsdOptions(), Maintenance(),  Placement(),     Redo(),        Purchase(),
      Dss(),        Tpch(),         Temp(),          Mixed(),       Warmth(),
      HitCost(),    Peers(),        Modes(),         Transactions()};
  return all;
}

}  // namespace warmstone::experiments
