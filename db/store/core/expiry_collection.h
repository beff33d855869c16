// Frees the space of expired rows. Compactions drop them, but RocksDB starts none for a table that
// is no longer written. So a file is compacted once half of it has expired, which rewrites each row
// about once more.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "db/rocks/database.h"
#include "db/store/core/table_state.h"
#include "util/clock.h"

namespace warmstone::internal {

// For one table. `database` has its column family, or none if that has been dropped. One thread at
// a time.
class ExpiryCollection {
 public:
  // Whether its write buffer has been worth freeing for as long as a row lives.
  bool WantsFlush(const TableState& table, const Database& database);
  // Compacts one file that is due, and returns whether there was one.
  Result<bool> Step(const TableState& table, const Database& database,
                    std::atomic<bool>& cancelled);

 private:
  struct File {
    int level = 0;
    std::string first_key;
    uint64_t newest_sequence = 0;
    std::optional<ExpiryTime> half_life{};  // None until its properties have been read.
    bool has_had_its_turn = false;
  };

  void ListFiles(const Database& database);
  void LearnHalfLives(const Database& database);
  Status Compact(const Database& database, uint64_t file_number,
                 std::atomic<bool>& cancelled) const;

  std::map<uint64_t, File> files_;  // By number, as last listed.
  int last_level_ = 0;              // That has any.
  TimePoint next_listing_;
  TimePoint next_learning_;

  uint64_t buffered_bytes_ = 0;
  std::optional<ExpiryTime> buffer_expires_at_;
};

}  // namespace warmstone::internal
