// Stock RocksDB as a side of a comparison. Of Warmstone, only the counting and the emulation of
// devices lie beneath it.
#pragma once

#include <memory>
#include <string>

#include "bench/engines/kv_engine.h"
#include "bench/run/configuration.h"
#include "db/store/core/store_environment.h"
#include "device/emulation/timing_model.h"

namespace warmstone {

// Opens the database with the RocksDB options that OpenStore() would derive from the same first
// three arguments, and with the caches of the configuration's peer. A null `flash_model` leaves the
// flash device real.
Result<std::unique_ptr<KvEngine>> OpenStockEngine(const std::string& directory,
                                                  const Options& options,
                                                  const StoreEnvironment& environment,
                                                  const Configuration& configuration,
                                                  const std::shared_ptr<TimingModel>& flash_model);

}  // namespace warmstone
