// The flash tiers that this process has open. Each is closed with its last owner, or else at exit,
// for programs such as db_bench never destroy their caches. Safe from many threads.
#pragma once

#include <memory>

#include "db/attach/tier_state.h"

namespace warmstone {

// Fails as FlashCache::Open() does.
Result<std::shared_ptr<internal::FlashTierState>> OpenTier(FlashOptions options, LogFunction log);

// Returns the tier that an earlier call opened on the same paths, if it is still in use. Fails
// with kInvalidArgument if that has other settings.
Result<std::shared_ptr<internal::FlashTierState>> OpenSharedTier(FlashOptions options);

}  // namespace warmstone
