#include "cache/log/evictor.h"

#include <algorithm>

namespace warmstone {

bool ReadSlot(Volume& volume, uint32_t slot, std::string& image) {
  constexpr size_t kPieceBytes = 256 * kKiB;
  image.resize(volume.layout().region_bytes());
  for (size_t offset = 0; offset < image.size(); offset += kPieceBytes) {
    const std::span piece(&image[offset], std::min(kPieceBytes, image.size() - offset));
    if (!volume.Read(volume.layout().SlotOffset(slot) + offset, piece)) return false;
  }
  return true;
}

uint32_t Evictor::Evict(const Victim& victim) {
  Regions& regions = index_.commons().regions;
  Region& region = regions[victim.region];
  const uint32_t slot = region.slot;
  lost_.reserve(lost_.size() + 1);
  if (region.items > 0 && !region.lost && ReadSlot(volume_, slot, image_)) {
    Reinsertion reinsertion(victim.survivors, region);
    ForEachItem(image_, {region.stamp, kRegionHeaderBytes}, [&](const Item& item, uint32_t offset) {
      Shard* const shard = index_.OwnerOf(item);
      if (shard == nullptr) return;
      shard->Evict(item, regions.LocationOf(victim.region, offset, item.size()), reinsertion);
    });
    monitor_.evicted.Add(reinsertion.evicted);
    monitor_.reinserted.Add(reinsertion.reinserted);
    for (const auto& [hash, heat] : reinsertion.warm_blocks)
      appraiser_.AddHeat({.hash = hash}, heat);
    if (region.items > 0) volume_.NoteDamage(region.items);
  }
  region.lost = region.items > 0;
  region.slot = kNoSlot;
  if (region.lost) {
    lost_.push_back(victim.region);
  } else {
    index_.commons().buffers.Recycle(victim.region);
  }
  return slot;
}

bool Evictor::Sweep() {
  constexpr uint32_t kShardsPerStep = 256;
  if (being_swept_.empty()) being_swept_.swap(lost_);
  if (being_swept_.empty()) return false;
  const uint32_t end = std::min(next_swept_shard_ + kShardsPerStep, index_.shard_count());
  for (; next_swept_shard_ < end; ++next_swept_shard_) {
    if (Shard* const shard = index_.Existing(next_swept_shard_))
      monitor_.evicted.Add(shard->DropLost());
  }
  if (end < index_.shard_count()) return true;
  next_swept_shard_ = 0;
  for (; !being_swept_.empty(); being_swept_.pop_back()) {
    index_.commons().buffers.Recycle(being_swept_.back());
  }
  return true;
}

}  // namespace warmstone
