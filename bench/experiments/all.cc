#include "bench/experiments/experiment.h"

namespace warmstone {

// Each is declared in the file of its name.
Experiment DevicesExperiment();
Experiment SsdOptionsExperiment();
Experiment WarmthExperiment();

std::span<const Experiment> AllExperiments() {
  static const std::vector<Experiment> experiments = {
      DevicesExperiment(),
      SsdOptionsExperiment(),
      WarmthExperiment(),
  };
  return experiments;
}

}  // namespace warmstone
