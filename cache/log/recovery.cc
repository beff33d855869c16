#include "cache/log/recovery.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace warmstone {
namespace {

constexpr size_t kMaxBatchReads = 64;
constexpr size_t kMaxBatchBytes = 4 * kMiB;

struct FoundRegion {
  SlotAddress address;
  RegionFooter footer;
};

struct Tally {
  uint64_t regions = 0;
  int64_t entries = 0;
  uint64_t damaged_regions = 0;
};

// A crash can leave the newest checkpoint on only some of the devices, so this is the newest of
// those that the most devices have.
const Checkpoint* ChooseCheckpoint(const std::vector<VolumeHistory>& histories) {
  std::map<uint64_t, int> copies;
  const Checkpoint* best = nullptr;
  const auto rank = [&copies](const Checkpoint& checkpoint) {
    return std::pair(copies[checkpoint.id], checkpoint.sequence);
  };
  for (const VolumeHistory& history : histories) {
    for (const std::optional<Checkpoint>& checkpoint : history.checkpoints) {
      if (!checkpoint) continue;
      ++copies[checkpoint->id];
      if (best == nullptr || rank(*checkpoint) > rank(*best)) best = &*checkpoint;
    }
  }
  return best;
}

class Recovery {
 public:
  Recovery(const OpenedVolumes& opened, Index& index)
      : opened_(opened), index_(index), loader_(index), tallies_(opened.volumes.size()) {}

  Recovered Run(bool keep_rows, Monitor& monitor) {
    AdoptCheckpoint(keep_rows);
    for (uint32_t volume = 0; volume < opened_.volumes.size(); ++volume) FindRegions(volume);
    SortNewestFirst();
    for (std::span<const FoundRegion> rest = found_; !rest.empty();) {
      rest = rest.subspan(LoadBatch(rest));
    }
    loader_.Flush();
    for (size_t volume = 0; volume < tallies_.size(); ++volume) Report(volume, monitor);
    return std::move(recovered_);
  }

 private:
  void AdoptCheckpoint(bool keep_rows) {
    const Checkpoint* const chosen = ChooseCheckpoint(opened_.histories);
    if (chosen != nullptr && keep_rows && !chosen->tag.empty()) recovered_.tag = chosen->tag;
    for (const VolumeHistory& history : opened_.histories) {
      uint64_t& horizon = horizons_.emplace_back(0);
      size_t& next_area = recovered_.next_checkpoint_areas.emplace_back(0);
      for (size_t area = 0; area < kCheckpointAreas; ++area) {
        const std::optional<Checkpoint>& checkpoint = history.checkpoints[area];
        if (!checkpoint || chosen == nullptr) continue;
        recovered_.next_checkpoint_sequence =
            std::max(recovered_.next_checkpoint_sequence, checkpoint->sequence + 1);
        NoteSequencesBelow(checkpoint->region_horizon);
        if (checkpoint->id != chosen->id) continue;
        horizon = checkpoint->region_horizon;
        next_area = (area + 1) % kCheckpointAreas;
        for (const RegionStates& states : checkpoint->regions)
          checkpointed_[states.stamp] = &states;
      }
    }
  }

  void FindRegions(uint32_t volume) {
    const Layout& layout = opened_.volumes[volume]->layout();
    const uint32_t old_slot_count = opened_.histories[volume].old_slot_count;
    std::string bytes(kMaxBatchReads * kFooterBytes, '\0');
    for (uint32_t slot = 0; slot < old_slot_count;) {
      std::vector<ReadRequest> reads(std::min<size_t>(kMaxBatchReads, old_slot_count - slot));
      for (uint32_t i = 0; i < reads.size(); ++i) {
        reads[i].offset = layout.FooterOffset(slot + i);
        reads[i].into = std::span(bytes).subspan(size_t{i} * kFooterBytes, kFooterBytes);
      }
      opened_.volumes[volume]->ReadBatch(reads);
      for (const ReadRequest& read : reads) {
        const SlotAddress address{volume, slot++};
        if (!TakeFooter(address, read)) recovered_.free_slots.push_back(address);
      }
    }
    for (uint32_t slot = old_slot_count; slot < layout.slot_count(); ++slot) {
      recovered_.free_slots.push_back({volume, slot});
    }
  }

  // False if the slot holds no region that is still in use.
  bool TakeFooter(SlotAddress address, const ReadRequest& read) {
    const std::string_view bytes(read.into.data(), read.into.size());
    const auto footer = DecodeFooter(bytes, address.slot, opened_.region_bytes);
    if (!read.status.ok() || !footer) {
      const bool blank = read.status.ok() && bytes.find_first_not_of('\0') == std::string::npos;
      if (!blank) ++tallies_[address.volume].damaged_regions;
      return false;
    }
    NoteSequencesBelow(footer->sequence + 1);
    const bool in_use =
        footer->sequence >= horizons_[address.volume] || checkpointed_.contains(footer->stamp);
    if (in_use) found_.push_back({address, *footer});
    return in_use;
  }

  void NoteSequencesBelow(uint64_t end) {
    recovered_.next_region_sequence = std::max(recovered_.next_region_sequence, end);
  }

  // A region that moved after a failed write is in two slots. The fuller copy stands for it.
  void SortNewestFirst() {
    const auto rank = [](const FoundRegion& region) {
      return std::tuple(region.footer.sequence, region.footer.stamp, region.footer.entry_count);
    };
    std::vector<FoundRegion> all = std::exchange(found_, {});
    std::ranges::sort(all, std::greater(), rank);
    for (const FoundRegion& region : all) {
      if (!found_.empty() && found_.back().footer.stamp == region.footer.stamp) {
        recovered_.free_slots.push_back(region.address);
      } else {
        found_.push_back(region);
      }
    }
  }

  // Loads the first few of `regions`, and returns how many.
  size_t LoadBatch(std::span<const FoundRegion> regions) {
    if (index_.crowded()) {
      for (const FoundRegion& region : regions) recovered_.free_slots.push_back(region.address);
      return regions.size();
    }
    std::vector<std::string> summaries;
    for (size_t bytes = 0;
         summaries.size() < std::min(regions.size(), kMaxBatchReads) && bytes < kMaxBatchBytes;) {
      bytes += summaries.emplace_back(regions[summaries.size()].footer.summary_bytes, '\0').size();
    }
    for (uint32_t volume = 0; volume < opened_.volumes.size(); ++volume) {
      const Layout& layout = opened_.volumes[volume]->layout();
      std::vector<ReadRequest> reads;
      for (size_t i = 0; i < summaries.size(); ++i) {
        if (regions[i].address.volume != volume) continue;
        const uint64_t end = layout.FooterOffset(regions[i].address.slot);
        reads.push_back({end - summaries[i].size(), summaries[i], {}});
      }
      // A summary that was not read fails its checksum.
      opened_.volumes[volume]->ReadBatch(reads);
    }
    for (size_t i = 0; i < summaries.size(); ++i) {
      if (!Load(regions[i], summaries[i])) recovered_.free_slots.push_back(regions[i].address);
    }
    return summaries.size();
  }

  bool Load(const FoundRegion& found, std::string_view summary) {
    Tally& tally = tallies_[found.address.volume];
    const auto records = DecodeSummary(summary, found.footer, opened_.region_bytes);
    if (!records) ++tally.damaged_regions;
    if (!records || index_.crowded()) return false;
    const std::vector<EntryState> states = StatesOf(found.footer, *records);
    const auto live_count = std::ssize(states) - std::ranges::count(states, kDead);
    if (live_count == 0) return false;

    Region& region = index_.region(recovered_.region_count++);
    region.Recover(found.footer, found.address, *records, states);
    ++tally.regions;
    recovered_.checkpoint_bytes += RegionStates::EncodedBytes(found.footer.entry_count);
    tally.entries += live_count;
    loader_.Add(region, *records, states);
    return true;
  }

  std::vector<EntryState> StatesOf(const RegionFooter& footer,
                                   std::span<const SummaryRecord> records) const {
    const auto found = checkpointed_.find(footer.stamp);
    const RegionStates* const checkpointed = found == checkpointed_.end() ? nullptr : found->second;
    std::vector<EntryState> states(records.size());
    for (uint32_t ordinal = 0; ordinal < records.size(); ++ordinal) {
      const bool row = records[ordinal].kind == EntryKind::kRow;
      if (row && !recovered_.tag) continue;
      if (checkpointed != nullptr && ordinal < checkpointed->count) {
        states[ordinal] = checkpointed->At(ordinal);
      } else if (!row) {
        states[ordinal] = kLiveUnread;
      }
    }
    return states;
  }

  void Report(size_t volume, Monitor& monitor) const {
    const Tally& tally = tallies_[volume];
    const std::string& remark = opened_.histories[volume].remark;
    std::string line = "flash " + opened_.volumes[volume]->name() + ": found " +
                       std::to_string(tally.entries) + " entries in " +
                       std::to_string(tally.regions) + " regions";
    if (!remark.empty()) line += "; " + remark;
    if (tally.damaged_regions > 0) {
      line += "; dropped " + std::to_string(tally.damaged_regions) + " unsound regions";
    }
    const bool as_left = remark.empty() && tally.damaged_regions == 0;
    monitor.Log(as_left ? LogLevel::kInfo : LogLevel::kWarning, line);
  }

  const OpenedVolumes& opened_;
  Index& index_;
  Index::Loader loader_;
  std::unordered_map<uint64_t, const RegionStates*> checkpointed_;  // By stamp.
  std::vector<uint64_t> horizons_;                                  // By volume.
  std::vector<FoundRegion> found_;
  std::vector<Tally> tallies_;
  Recovered recovered_;
};

}  // namespace

Recovered Recover(const OpenedVolumes& opened, bool keep_rows, Index& index, Monitor& monitor) {
  return Recovery(opened, index).Run(keep_rows, monitor);
}

}  // namespace warmstone
