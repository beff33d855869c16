#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "db/rocks/compat.h"
#include "db/rocks/database.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/stored_options.h"
#include "db/store/metadata/table_settings.h"
#include "warmstone/status.h"

namespace warmstone {

using FamilyAdjuster = std::function<void(const std::string& name, rocksdb::ColumnFamilyOptions&)>;

// Runs `first`, which may be empty, and then gives each table its format and its kind.
FamilyAdjuster WithTableSettings(const RocksDbSetup& setup, TableSettings settings,
                                 FamilyAdjuster first = {});

// Opens every column family that the survey has found. Through `setup`, RocksDB sees the files
// as SurveyedFiles shows them.
Result<Database> OpenSurveyed(OpenAs role, const Survey& survey, const RocksDbSetup& setup,
                              const MergeOperators& merge_operators, const FamilyAdjuster& adjust);

}  // namespace warmstone
