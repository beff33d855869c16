// The text of the MANIFEST that a repair leaves.
#pragma once

#include "db/store/repair/diagnosis.h"

namespace warmstone {

// For a MANIFEST that is sound.
Result<std::string> ManifestWithoutLostFiles(const Diagnosis& found);

// Describes the readable files anew, with the help of the sound part of the old MANIFEST, and adds
// to the losses. Their order is not known, so all go to level 0, and reads are right only after a
// full compaction, which goes by the sequence number of each row. It reads every file that the
// sound part does not know, and works in `scratch`.
Result<std::string> RebuildManifest(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                    Diagnosis& found, const std::string& scratch);

}  // namespace warmstone
