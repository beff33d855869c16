#pragma once

#include <cstdint>
#include <vector>

namespace warmstone {

// An exact LRU of ids below a limit, in eight bytes for each possible id. One thread at a time.
class ExactLru {
 public:
  ExactLru(uint32_t id_count, uint64_t capacity)
      : capacity_(capacity), end_(id_count), links_(size_t{id_count} + 1) {
    links_[end_] = {end_, end_};
  }

  // Returns whether it was a hit.
  bool Use(uint32_t id) {
    const bool hit = links_[id].older != kAbsent;
    if (hit) Remove(id);
    const uint32_t newest = links_[end_].older;
    links_[id] = {newest, end_};
    links_[newest].newer = links_[end_].older = id;
    if (++size_ > capacity_) Remove(links_[end_].newer);
    return hit;
  }

  uint64_t size() const { return size_; }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  struct Links {
    uint32_t older = kAbsent;
    uint32_t newer = kAbsent;
  };

  void Remove(uint32_t id) {
    const Links links = links_[id];
    links_[links.older].newer = links.newer;
    links_[links.newer].older = links.older;
    links_[id] = {};
    --size_;
  }

  const uint64_t capacity_;
  const uint32_t end_;  // Closes the ring, between the newest and the oldest.
  std::vector<Links> links_;
  uint64_t size_ = 0;
};

}  // namespace warmstone
