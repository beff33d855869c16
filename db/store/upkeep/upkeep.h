// What an operator asks of an open store. The caller holds a pass of it, and none of any table.
#pragma once

#include <string>

#include "db/store/core/store_state.h"

namespace warmstone::internal {

// As Store::Backup(). A backup is a plain database that holds all its files itself, and an
// inventory of them.
Status BackUp(StoreState& store, const std::string& directory, const BackupOptions& options);
// As Table::Erase().
Result<EraseResult> Erase(Writer& store, const TablePointer& table, const KeyRange& range);
// As Table::Warm().
Result<WarmResult> Warm(TableState& table, const WarmOptions& options);
// As Store::Advise().
Result<Advice> Advise(StoreState& store, const AdviceOptions& options);

}  // namespace warmstone::internal
