// Reads the lists of "name=value" into the options of the C++ API. A null list means the defaults.
// A fault is kInvalidArgument, and names the option.
#pragma once

#include "warmstone/store.h"

namespace warmstone::c {

Result<Options> ParseStoreOptions(const char* const* list);
Result<TableOptions> ParseTableOptions(const char* const* list);
Result<CursorOptions> ParseCursorOptions(const char* const* list);
Result<BackupOptions> ParseBackupOptions(const char* const* list);
Result<RestoreOptions> ParseRestoreOptions(const char* const* list);
Result<AdviceOptions> ParseAdviceOptions(const char* const* list);

}  // namespace warmstone::c
