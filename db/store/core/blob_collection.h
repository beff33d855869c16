// Frees the space of dead values in blob files. RocksDB deletes a blob file once all its values are
// dead, and can move the live ones only out of all the files up to some age.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "db/rocks/database.h"

namespace warmstone::internal {

// Each `database` here has one column family, or none if that has been dropped.

// Whether more than a sixteenth of its blob files is garbage.
bool HasBlobGarbage(const Database& database);
// Whether any of its blob files is compressed otherwise than new ones are.
bool HasBlobsOfFormerFormat(const Database& database);

// Empties the fewest of a table's oldest blob files that free half as much as it costs to rewrite
// their live values and the table files that refer to them. One thread at a time.
class BlobCollection {
 public:
  explicit BlobCollection(uint32_t table_id) : table_id_(table_id) {}

  uint32_t table_id() const { return table_id_; }
  // Compacts the range of one table file, and returns whether there is more to do.
  Result<bool> Step(const Database& database, std::atomic<bool>& cancelled);

 private:
  uint32_t table_id_;
  std::optional<uint64_t> newest_blob_file_;  // Of those to be emptied.
  uint64_t last_table_file_ = 0;
  int steps_on_it_ = 0;
};

}  // namespace warmstone::internal
