// The commands that read, write and look after a store.
#pragma once

#include <memory>

#include "tools/command.h"

namespace warmstone {

// key_commands.cc
std::unique_ptr<Command> NewGetCommand();
std::unique_ptr<Command> NewPutCommand();
std::unique_ptr<Command> NewAddCommand();
std::unique_ptr<Command> NewDeleteCommand();

// dump_commands.cc
std::unique_ptr<Command> NewScanCommand();
std::unique_ptr<Command> NewDumpCommand();

// load_command.cc
std::unique_ptr<Command> NewLoadCommand();

// table_commands.cc
std::unique_ptr<Command> NewTablesListCommand();
std::unique_ptr<Command> NewTablesCreateCommand();
std::unique_ptr<Command> NewTablesDropCommand();
std::unique_ptr<Command> NewTablesPolicyCommand();
std::unique_ptr<Command> NewTablesFormatCommand();
std::unique_ptr<Command> NewTablesMoveCommand();

// repair_command.cc
std::unique_ptr<Command> NewRepairCommand();

// upkeep_commands.cc
std::unique_ptr<Command> NewWarmCommand();
std::unique_ptr<Command> NewSizeCommand();
std::unique_ptr<Command> NewCompactCommand();
std::unique_ptr<Command> NewEraseCommand();
std::unique_ptr<Command> NewCheckCommand();

// run_command.cc
std::unique_ptr<Command> NewRunCommand();

// backup_commands.cc
std::unique_ptr<Command> NewBackupCommand();
std::unique_ptr<Command> NewRestoreCommand();

}  // namespace warmstone
