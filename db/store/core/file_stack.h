#pragma once

#include <memory>

#include "db/store/core/store_state.h"
#include "db/store/integrity/surveyed_files.h"

namespace warmstone::internal {

// Gives `store.rocks.options` the file systems through which RocksDB sees the disk, with their
// listeners. The store's caches are open, and so are a writer's sync marks. The result is to be
// shown a survey before the database opens.
std::shared_ptr<SurveyedFiles> StackFileSystems(StoreState& store);

}  // namespace warmstone::internal
