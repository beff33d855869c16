#include "bench/experiments/experiment.h"

namespace warmstone::experiments {

// Each is declared in the file of the study that it repeats, or else in that of its name.
Experiment Devices();
Experiment OltpReadonly();
Experiment OltpReadwrite();
Experiment Petstore();
Experiment Tpcc();
Experiment SsdOptions();
Experiment Maintenance();
Experiment Placement();
Experiment Redo();
Experiment Purchase();
Experiment Dss();
Experiment Tpch();
Experiment Temp();
Experiment Mixed();
Experiment Warmth();
Experiment HitCost();
Experiment Peers();

std::span<const Experiment> All() {
  static const std::vector<Experiment> all = {
      Devices(),     OltpReadonly(), OltpReadwrite(), Petstore(), Tpcc(), SsdOptions(),
      Maintenance(), Placement(),    Redo(),          Purchase(), Dss(),  Tpch(),
      Temp(),        Mixed(),        Warmth(),        HitCost(),  Peers()};
  return all;
}

}  // namespace warmstone::experiments
