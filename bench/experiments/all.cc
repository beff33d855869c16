#include "bench/experiments/experiment.h"

namespace warmstone {

// Each is declared in the file of its name.
Experiment DevicesExperiment();
Experiment OltpReadonlyExperiment();
Experiment OltpReadwriteExperiment();
Experiment PetstoreExperiment();
Experiment TpccExperiment();
Experiment SsdOptionsExperiment();
Experiment MaintenanceExperiment();
Experiment PlacementExperiment();
Experiment MixedExperiment();
Experiment PurchaseExperiment();
Experiment RedoExperiment();
Experiment DssExperiment();
Experiment TpchExperiment();
Experiment TempExperiment();
Experiment WarmthExperiment();
Experiment HitCostExperiment();
Experiment PeersExperiment();

std::span<const Experiment> AllExperiments() {
  static const std::vector<Experiment> experiments = {
      DevicesExperiment(),     OltpReadonlyExperiment(), OltpReadwriteExperiment(),
      PetstoreExperiment(),    TpccExperiment(),         SsdOptionsExperiment(),
      MaintenanceExperiment(), PlacementExperiment(),    RedoExperiment(),
      PurchaseExperiment(),    DssExperiment(),          TpchExperiment(),
      TempExperiment(),        MixedExperiment(),        WarmthExperiment(),
      HitCostExperiment(),     PeersExperiment(),
  };
  return experiments;
}

}  // namespace warmstone
