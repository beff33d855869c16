#include "bench/schema/row_locks.h"

#include "util/hash.h"

namespace warmstone {

RowLocks::Shard& RowLocks::ShardOf(const std::string& name) {
  return shards_[HashToRange(Hash64(name), shards_.size())];
}

void RowLocks::Lock(const std::string& name) {
  Shard& shard = ShardOf(name);
  std::unique_lock lock(shard.mutex);
  const auto [entry, was_free] = shard.held.try_emplace(name);
  if (was_free) return;

  Queue& queue = entry->second;
  Waiter self;
  (queue.first == nullptr ? queue.first : queue.last->next) = &self;
  queue.last = &self;
  self.woken.wait(lock, [&self] { return self.granted; });
}

void RowLocks::Unlock(const std::string& name) {
  Shard& shard = ShardOf(name);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.held.find(name);
  Waiter* const heir = entry->second.first;
  if (heir == nullptr) {
    shard.held.erase(entry);
    return;
  }
  entry->second.first = heir->next;
  heir->granted = true;
  heir->woken.notify_one();
}

}  // namespace warmstone
