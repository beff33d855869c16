// The file in which a writer leaves its statistics; docs/internals/formats.md has the format. It is
// no part of the database, so it goes past RocksDB's file system, and is never synced.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "warmstone/statistics.h"
#include "warmstone/status.h"

namespace warmstone {

inline constexpr char kStatisticsFile[] = "WARMSTONE.statistics";

struct SavedStatistics {
  uint64_t saved_unix_milliseconds = 0;
  bool closed = false;     // The writer saved them as it closed.
  uint64_t databases = 1;  // More if attached databases are counted together.
  Statistics statistics;
  std::string advisor_state;
};

uint64_t UnixMilliseconds();

std::string EncodeSavedStatistics(const SavedStatistics& saved);
// Fails with kCorruption, or with kNotSupported for a newer version.
Result<SavedStatistics> DecodeSavedStatistics(std::string_view bytes);

// Fails with kNotFound if there are none, and otherwise names the file.
Result<SavedStatistics> ReadSavedStatistics(const std::string& directory);
// A reader sees the old file or the new. One caller at a time for each directory.
Status WriteSavedStatistics(const std::string& directory, const SavedStatistics& saved);
bool HasSavedStatistics(const std::string& directory);
// Removes those of a database that is gone: stock RocksDB destroys only the files that it knows.
void RemoveOrphanedStatistics(const std::string& directory);

// Whether files of ours may lie in `directory`. Also false if the database's Env keeps its files
// elsewhere, or encrypts them: ours would be in the clear.
bool HoldsLocalDatabase(const std::string& directory);

}  // namespace warmstone
