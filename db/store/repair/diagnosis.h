// The first half of a repair: finding all damage.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "db/store/integrity/survey.h"
#include "db/store/placement/placed_directory.h"
#include "db/store/repair/blob_damage.h"
#include "db/store/repair/salvage.h"

namespace warmstone {

struct Diagnosis {
  Survey survey;
  std::vector<Loss> losses;  // None if the store is sound.
  std::vector<std::string> doomed_paths;
  std::vector<PlacedDirectoryPtr> placed_directories;
  bool has_lost_ownership = false;          // Of any of those.
  std::vector<std::string> deletions;       // Edits for the MANIFEST.
  std::vector<std::string> readable_files;  // If there is no MANIFEST.
  std::map<std::string, DamagedBlocks> salvaged;
  std::map<uint32_t, BlobDamages> blob_damages;  // By table.
};

// The caller holds the locks. It changes nothing, but that it gives placed files their lost links
// back. Fails if the damage is beyond repair, or if a repair might lose what is not damaged.
Result<Diagnosis> Diagnose(const Directory& home, const Directory& log_directory);

}  // namespace warmstone
