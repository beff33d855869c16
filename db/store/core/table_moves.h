// Brings a writer's table files and its log to the directories that they are placed in. The caller
// holds a pass of the store, and none of any table.
#pragma once

#include <string>

#include "db/store/core/writer.h"

namespace warmstone::internal {

// Before the database opens: places the log, and saves `settings` if they are not the `stored`.
Status SettlePlacement(Writer& store, const std::string& wal_directory, const TableSettings& stored,
                       TableSettings& settings);
// Once it has: finishes what a crash has cut short. It only logs a failure.
void TidyPlacement(Writer& store, const TableSettings& settings);

// As Table::MoveTo().
Status MoveTable(Writer& store, TableState& table, const std::string& directory);
// Moves the table's files that are not in its directory. It only logs a failure.
void GatherStrayFiles(Writer& store, TableState& table);

}  // namespace warmstone::internal
