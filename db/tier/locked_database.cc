#include "db/tier/locked_database.h"

#include <utility>

#include "db/metrics/saved_statistics.h"
#include "db/refill/record_files.h"
#include "util/path.h"

namespace warmstone {

LockedDatabase::LockedDatabase(const CacheStack& caches, const std::string& directory,
                               std::optional<BlockLayer> blocks)
    : directory_(CanonicalPath(directory)), saver_(caches.saver()) {
  if (saver_ != nullptr) {
    caches.ResumeSample(directory_);
    saver_->Begin(directory_);
  }
  RemoveOrphanedHotParts(directory_);
  if (!blocks) return;
  refiller_ = std::make_unique<Refiller>(
      RefillHost{.directory = directory_,
                 .table_prefix = directory + "/",
                 .blocks = *std::move(blocks),
                 .is_in_place = [home = directory_] { return HoldsLocalDatabase(home); },
                 .log = caches.log()});
}

void LockedDatabase::Finish() {
  if (refiller_ != nullptr) refiller_->Finish();
  if (saver_ != nullptr) saver_->End(directory_, std::nullopt);
  RemoveOrphans(directory_);
}

void LockedDatabase::RemoveOrphans(const std::string& directory) {
  RemoveOrphanedHotParts(directory);
  RemoveOrphanedStatistics(directory);
}

}  // namespace warmstone
