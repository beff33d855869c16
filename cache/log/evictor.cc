#include "cache/log/evictor.h"

#include <algorithm>
#include <cassert>

namespace warmstone {
namespace {

// Lookups queue behind this read on the device, so it goes in pieces.
constexpr uint32_t kReadPieceBytes = 256 * kKiB;

}  // namespace

void Evictor::Evict(const Victim& victim, Volume& volume) {
  Region& region = *victim.region;
  const RegionFooter footer = region.written_footer();
  const uint32_t region_bytes = volume.layout().region_bytes();
  const uint32_t summary_offset = region_bytes - kFooterBytes - footer.summary_bytes;
  const bool has_survivors =
      (victim.survivors == Victim::Survivors::kAll ? region.live_bytes() : region.hot_bytes()) > 0;

  std::optional<std::vector<SummaryRecord>> records;
  const bool read = ReadFrom(has_survivors ? 0 : summary_offset, volume, victim.address.slot);
  if (read) {
    records = DecodeSummary({&image_[summary_offset], footer.summary_bytes}, footer, region_bytes);
  }
  if (!records) {
    const uint32_t lost_count = region.Clear();
    services_.monitor.evicted.Add(lost_count);
    if (read) volume.NoteDamage(lost_count);
    Orphan(region.number());
    return;
  }
  if (has_survivors) ReinsertSurvivors(victim, *records, volume);
  uint64_t evicted_count = 0;
  for (uint32_t ordinal = 0; ordinal < records->size(); ++ordinal) {
    if (index_.Evict((*records)[ordinal].hash, region, ordinal)) ++evicted_count;
  }
  services_.monitor.evicted.Add(evicted_count);
  assert(region.live_bytes() == 0);
  region.Clear();
  buffers_.Recycle(region.number());
}

bool Evictor::ReadFrom(uint32_t begin, Volume& volume, uint32_t slot) {
  image_.resize(volume.layout().region_bytes());
  for (size_t offset = begin; offset < image_.size(); offset += kReadPieceBytes) {
    const std::span piece(&image_[offset],
                          std::min<size_t>(kReadPieceBytes, image_.size() - offset));
    if (!volume.Read(volume.layout().SlotOffset(slot) + offset, piece)) return false;
  }
  return true;
}

void Evictor::ReinsertSurvivors(const Victim& victim, std::span<const SummaryRecord> records,
                                Volume& volume) {
  Region& region = *victim.region;
  int64_t allowed_bytes = victim.survivors == Victim::Survivors::kHalfOfHot
                              ? region.hot_bytes() / 2
                              : static_cast<int64_t>(image_.size());
  EntryPlace next{.stamp = region.identity().stamp};
  for (uint32_t ordinal = 0; ordinal < records.size(); ++ordinal) {
    const SummaryRecord& record = records[ordinal];
    const EntryPlace place = next;
    next.offset += SizeOfCode(record.size);
    const EntryState state = region.State(ordinal);
    const bool moves_on = state != kDead && victim.survivors == Victim::Survivors::kAll;
    const auto fate =
        moves_on ? EntryFate{victim.queue, state} : FateAtEviction(victim.queue, state);
    if (!fate) continue;
    const auto stored = DecodeEntry({&image_[place.offset], SizeOfCode(record.size)}, place);
    if (!stored || stored->key.kind != record.kind || EncodedSize(*stored) != record.size) {
      volume.NoteDamage();
      continue;
    }
    const uint32_t bytes = SizeOfCode(record.size) + SummaryRecordBytes(record.kind, fate->queue);
    allowed_bytes -= bytes;
    if (allowed_bytes < 0 || !services_.budget.ReserveForReinsertion(bytes)) return;
    const NewEntry entry{*stored, record.hash, record.group, fate->state};
    if (!buffers_.Append(fate->queue, entry, {&region, ordinal})) {
      services_.budget.Release(bytes);
      return;
    }
    services_.monitor.reinserted.Add();
  }
}

void Evictor::Orphan(uint32_t region_number) {
  orphans_.push_back(region_number);
  if (orphans_.size() < max_orphans_ && !index_.crowded()) return;
  index_.Sweep(orphans_);
  for (const uint32_t orphan : orphans_) buffers_.Recycle(orphan);
  orphans_.clear();
}

}  // namespace warmstone
