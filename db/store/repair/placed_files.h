// What a repair does for placed files. One that has no link is deleted at the next open, so none of
// this goes on while one may still be needed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "db/store/metadata/directory.h"
#include "warmstone/operations.h"

namespace warmstone {

// Fails if a placement directory is away, or belongs to the store that this one is a copy of.
Status CheckPlacedFilesAreOurs(const Directory& home);

// Gives the files that have lost their links new ones, where `is_needed` says so of their names.
Result<std::vector<Loss>> RelinkPlacedFiles(
    const Directory& home, const std::function<bool(const std::string&)>& is_needed);
// Fails if a placement directory has a bulk-loaded file without a link. Its name does not say which
// it was.
Status CheckNoLoadIsUnlinked(const Directory& home);

// What is wrong with the files that tie the placement directories to the store, if that can be
// mended.
Result<std::vector<Loss>> FindLostOwnership(const Directory& home);
Status RenewOwnership(const Directory& home);

}  // namespace warmstone
