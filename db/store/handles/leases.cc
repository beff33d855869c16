#include "db/store/handles/leases.h"

namespace warmstone {

void Leases::Add(Lease& lease) {
  const std::lock_guard lock(mutex_);
  held_.insert(&lease);
}

void Leases::Remove(Lease& lease) {
  const Gate::Pass pass = gate_.Enter();
  std::unique_lock lock(mutex_);
  if (held_.erase(&lease) == 0) return;
  // Releasing may delete files. With a pass, ReleaseAll() waits for that without the lock.
  if (pass) lock.unlock();
  lease.Release();
}

void Leases::ReleaseAll() {
  gate_.Close();
  const std::lock_guard lock(mutex_);
  for (Lease* lease : held_) lease->Release();
  held_.clear();
}

}  // namespace warmstone
