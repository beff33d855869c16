#include "db/store/core/leases.h"

#include <algorithm>

namespace warmstone {

void Lease::Dispose(Lease* lease) {
  if (lease == nullptr) return;
  if (lease->leases_ == nullptr || lease->leases_->Remove(*lease).ok()) delete lease;
}

void Lease::Join(std::shared_ptr<Leases> leases) {
  leases_ = std::move(leases);
  leases_->Add(*this);
}

void Leases::Add(Lease& lease) {
  const MutexLock lock(mutex_);
  held_.insert(&lease);
}

Status Leases::Remove(Lease& lease) {
  return guard_->Run([&]() -> Status {
    const Gate::Pass pass = gate_.Enter();
    MutexLock lock(mutex_);
    if (held_.erase(&lease) == 0) return {};
    // Releasing may delete files. With a pass, ReleaseAll() waits for that without the lock.
    if (pass) lock.unlock();
    lease.Release();
    return {};
  });
}

void Leases::ReleaseAll() {
  gate_.Close();
  const MutexLock lock(mutex_);
  for (Lease* lease : held_) lease->Release();
  held_.clear();
}

void Leases::ParkAll() {
  const MutexLock lock(mutex_);
  for (Lease* lease : held_) lease->Park();
}

uint64_t Leases::Count(Lease::Kind kind) {
  const MutexLock lock(mutex_);
  return std::ranges::count(held_, kind, &Lease::kind);
}

}  // namespace warmstone
