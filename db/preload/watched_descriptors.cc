#include "db/preload/watched_descriptors.h"

#include <utility>

namespace warmstone {

std::optional<int> WatchedDescriptors::Lowest(unsigned first, unsigned last) {
  for (unsigned number = first; number <= last && number < end_; ++number) {
    if (MayHave(static_cast<int>(number))) return number;
  }
  return std::nullopt;
}

std::shared_ptr<WatchedFile> WatchedDescriptors::Find(int descriptor) const {
  const Shard& shard = shards_[descriptor % shards_.size()];
  const MutexLock lock(shard.mutex);
  const auto found = shard.files.find(descriptor);
  return found == shard.files.end() ? nullptr : found->second;
}

std::shared_ptr<WatchedFile> WatchedDescriptors::Exchange(int descriptor,
                                                          std::shared_ptr<WatchedFile> file) {
  const auto number = static_cast<unsigned>(descriptor);
  if (number >= kLimit) return nullptr;
  Shard& shard = shards_[number % shards_.size()];
  const MutexLock lock(shard.mutex);
  if (file == nullptr) {
    WordOf(number) &= ~Bit(number);
    auto before = shard.files.extract(descriptor);
    return before ? std::move(before.mapped()) : nullptr;
  }
  file.swap(shard.files[descriptor]);
  for (unsigned end = end_; end <= number;) end_.compare_exchange_weak(end, number + 1);
  WordOf(number) |= Bit(number);
  return file;
}

}  // namespace warmstone
