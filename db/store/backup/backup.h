// A backup is a plain database that holds all its files itself, and an inventory of them.
#pragma once

#include <string>

#include "warmstone/status.h"

namespace warmstone {

namespace internal {
class StoreState;
}  // namespace internal

// As Store::Backup(). The caller holds a pass of the store.
Status BackUp(internal::StoreState& store, const std::string& directory);

}  // namespace warmstone
