// The files that Warmstone keeps in a store's directory, beside RocksDB's.
#pragma once

#include <string_view>

#include "db/metrics/saved_statistics.h"  // kStatisticsFile
#include "db/sst/table_format.h"          // IsTableOrBlobFile

namespace warmstone {

inline constexpr std::string_view kTableSettingsFile = "WARMSTONE";
inline constexpr std::string_view kSyncMarksFile = "WARMSTONE.synced";
inline constexpr std::string_view kFlashRecordFile = "WARMSTONE.flash";
inline constexpr std::string_view kFlashKeyFile = "WARMSTONE.key";
inline constexpr std::string_view kDictionariesFile = "WARMSTONE.dictionaries";
inline constexpr std::string_view kGenerationFile = "WARMSTONE.generation";
inline constexpr std::string_view kInventoryFile = "WARMSTONE.backup";
// While it is there, a repair is unfinished, and has yet to tell its losses.
inline constexpr std::string_view kUnfinishedRepairFile = "WARMSTONE.repair";
// Empty. A repair has given up rows, whose values lie in blob files and are not counted as garbage.
inline constexpr std::string_view kStrayBlobsFile = "WARMSTONE.strays";

inline constexpr std::string_view kAnchorPrefix = "WARMSTONE.site-";
inline constexpr std::string_view kDraftPrefix = "WARMSTONE.draft-";
inline constexpr std::string_view kLentPrefix = "WARMSTONE.lent-";
inline constexpr std::string_view kDamagedPrefix = "WARMSTONE.damaged-";

// These two lie elsewhere: in a placement directory, and in RocksDB's wal_dir.
inline constexpr std::string_view kOwnerFile = "OWNER";
inline constexpr std::string_view kWalDirOwnerFile = "WARMSTONE.owner";

}  // namespace warmstone
