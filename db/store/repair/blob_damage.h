// Saves the sound values of a damaged blob file. The table files tell where each lies, so nothing
// in the file itself has to be trusted but a value's own checksum.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "db/sst/blob_format.h"
#include "db/store/integrity/manifest.h"
#include "db/store/metadata/directory.h"

namespace warmstone {

struct BlobDamage {
  Status problem;  // OK if the file is sound, and may only have been mended already.
  uint64_t file_bytes = 0;
  BlobHeader header{};
  std::vector<BlobSpan> sound_records{};  // In order.
  std::set<std::string> lost_keys{};      // Each may have a newer value elsewhere.
};

// Of one table, by the numbers of its blob files.
using BlobDamages = std::map<uint64_t, BlobDamage>;

// Fills in `damages`, which have their problems and sizes. `table` has only readable table files.
Status FindLostBlobs(const Directory& home, uint32_t table_id, const ManifestTable& table,
                     BlobDamages& damages);
// Puts a sound file, with fillers where values are lost, in the place of each damaged one.
Status MendBlobFiles(const Directory& home, const BlobDamages& damages);

}  // namespace warmstone
