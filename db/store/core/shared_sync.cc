#include "db/store/core/shared_sync.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace warmstone::internal {

Status SharedSync::Await(const std::function<Status()>& sync) {
  MutexLock lock(mutex_);
  const bool leads = next_ == nullptr;
  if (leads) next_ = std::make_shared<Group>();
  const std::shared_ptr<Group> group = next_;
  ++group->members;
  if (!leads) {
    if (group->members == expected_members_) may_begin_.notify_one();
    group->done.wait(lock, [&] { return group->is_done; });
    return group->outcome;
  }

  while (is_syncing_) may_begin_.wait(lock);
  AwaitExpectedMembers(lock, *group);
  next_.reset();
  is_syncing_ = true;
  lock.unlock();
  const TimePoint start = SystemClock().Now();
  Status outcome = sync();
  const Duration time = SystemClock().Now() - start;
  lock.lock();
  last_sync_time_ = time;
  expected_members_ = group->members + (next_ != nullptr ? next_->members : 0);
  is_syncing_ = false;
  group->outcome = std::move(outcome);
  group->is_done = true;
  lock.unlock();
  may_begin_.notify_one();
  group->done.notify_all();
  return group->outcome;
}

// Those whom a sync has just released tend to be back at once. Without a short wait for them, the
// threads would fall into two groups that take turns, and each commit would take two syncs' time.
void SharedSync::AwaitExpectedMembers(MutexLock& lock, const Group& group) {
  constexpr Duration kLongestWait = std::chrono::milliseconds(4);
  constexpr int kMostVainWaits = 5;
  const size_t early = group.members;
  if (early >= expected_members_ || --syncs_without_waiting_ >= 0) return;
  may_begin_.wait_for(lock, std::min(last_sync_time_ / 4, kLongestWait),
                      [&]() REQUIRES(mutex_) { return group.members >= expected_members_; });
  // If few come time after time, they have other work between their commits.
  const bool was_vain = (group.members - early) * 4 < expected_members_ - early;
  vain_waits_ = was_vain ? std::min(vain_waits_ + 1, kMostVainWaits) : 0;
  syncs_without_waiting_ = (1 << vain_waits_) - 2;
}

}  // namespace warmstone::internal
