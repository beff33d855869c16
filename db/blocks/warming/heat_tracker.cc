#include "db/blocks/warming/heat_tracker.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace warmstone {

BlockIndex CompactionInputs::Index(size_t input, const KeyOrder& order) {
  if (inputs_[input].index) return inputs_[input].index;
  const MutexLock lock(mutex_);
  if (!indexes_[input]) {
    auto file = cache_.FindOrOpen(*disk_, inputs_[input].path, direct_);
    if (file != nullptr) indexes_[input] = order.ReadIndex(std::move(file));
  }
  return indexes_[input];
}

void CompactionInputs::ReleaseIndex(size_t input) {
  const MutexLock lock(mutex_);
  indexes_[input] = nullptr;
}

HeatTracker::HeatTracker(BlockCache& cache, std::shared_ptr<CompactionInputs> inputs,
                         std::unique_ptr<KeyOrder> order, uint32_t column_family_id)
    : cache_(cache),
      inputs_(std::move(inputs)),
      order_(std::move(order)),
      column_family_id_(column_family_id) {
  if (order_ == nullptr) return;
  const auto& files = inputs_->inputs();
  waiting_.resize(files.size());
  std::iota(waiting_.begin(), waiting_.end(), 0);
  std::ranges::sort(waiting_, [&](size_t a, size_t b) {
    return order_->Compare(files[a].smallest_key, files[b].smallest_key) > 0;
  });
}

void HeatTracker::AddKey(std::string_view key, uint64_t block_offset) {
  if (blocks_.empty() || blocks_.back().offset != block_offset) {
    blocks_.push_back({.offset = block_offset});
    keys_per_sample_ = std::max<size_t>(std::exchange(keys_in_block_, 0) / kSamplesPerBlock, 1);
  }
  if (!cache_.hot_keys().empty()) {
    const int heat = cache_.hot_keys().Heat(HotKeys::Hash(column_family_id_, key));
    blocks_.back().key_heat = std::max(blocks_.back().key_heat, heat);
    key_heat_ = std::max(key_heat_, heat);
  }
  if (order_ != nullptr && keys_in_block_ % keys_per_sample_ == keys_per_sample_ / 2) {
    samples_.push_back({static_cast<uint32_t>(blocks_.size() - 1), std::exchange(key_heat_, 0)});
    unlocated_keys_.emplace_back(key);
    if (unlocated_keys_.size() == kSamplesPerBlock) LocateSamples();
  }
  ++keys_in_block_;
}

std::vector<BlockHeat> HeatTracker::Finish() {
  if (!unlocated_keys_.empty()) LocateSamples();
  for (const Source& source : sources_) ShareOut(source, samples_.size());
  sources_.clear();
  return std::move(blocks_);
}

void HeatTracker::LocateSamples() {
  UpdateSources(unlocated_keys_.front(), unlocated_keys_.back());
  for (Source& source : sources_) Advance(source);
  unlocated_keys_.clear();
}

void HeatTracker::UpdateSources(const std::string& first_key, const std::string& last_key) {
  constexpr size_t kMaxSources = 32;  // Each holds an index in memory.
  const auto& files = inputs_->inputs();
  const auto passed = [&](size_t input) {
    return order_->Compare(first_key, files[input].largest_key) > 0;
  };
  sources_.remove_if([&](const Source& source) {
    if (!passed(source.input)) return false;
    ShareOut(source, samples_.size() - unlocated_keys_.size());
    inputs_->ReleaseIndex(source.input);
    return true;
  });
  while (!waiting_.empty() && order_->Compare(last_key, files[waiting_.back()].smallest_key) >= 0) {
    const size_t input = waiting_.back();
    waiting_.pop_back();
    if (passed(input)) {
      inputs_->ReleaseIndex(input);
    } else {
      cold_.push_back(input);
    }
  }
  // Reads go on during a compaction, so an input may come to flash at any time.
  std::erase_if(cold_, [&](size_t input) {
    if (passed(input)) return true;
    if (!files[input].record->may_be_on_flash || sources_.size() >= kMaxSources) return false;
    if (const BlockIndex index = inputs_->Index(input, *order_))
      sources_.push_back({input, index()});
    return true;
  });
}

// The last key alone is looked up, unless the others can have fallen in something cached.
void HeatTracker::Advance(Source& source) {
  const std::optional<BlockRange> last = source.locate(unlocated_keys_.back());
  if (last == source.block) return;
  const bool cold_neighbours = last && source.block && !source.cached &&
                               last->offset == source.block->offset + source.block->bytes &&
                               !IsCached(source, *last);
  const size_t first = samples_.size() - unlocated_keys_.size();
  for (size_t i = 0; !cold_neighbours && i + 1 < unlocated_keys_.size() && source.block != last;
       ++i) {
    MoveTo(source, source.locate(unlocated_keys_[i]), first + i);
  }
  MoveTo(source, last, samples_.size() - 1);
}

void HeatTracker::MoveTo(Source& source, const std::optional<BlockRange>& block, size_t sample) {
  if (block == source.block) return;
  ShareOut(source, sample);
  source.block = block;
  source.first_sample = sample;
  source.cached = block && IsCached(source, *block);
}

PieceKey HeatTracker::KeyOf(const Source& source, Piece piece, const BlockRange& block) const {
  const FileRecord& file = *inputs_->inputs()[source.input].record;
  const uint64_t unit = piece == Piece::kExtent ? kExtentBytes : file.rounding_bytes.load();
  return {file.layout.identity, piece, AlignDown(block.offset, unit)};
}

bool HeatTracker::IsCached(const Source& source, const BlockRange& block) const {
  return cache_.flash().MayContain(KeyOf(source, Piece::kBlock, block).entry()) ||
         cache_.flash().MayContain(KeyOf(source, Piece::kExtent, block).entry());
}

void HeatTracker::ShareOut(const Source& source, size_t end_sample) {
  if (!source.block || !source.cached) return;
  const auto samples = std::span(samples_).first(end_sample).subspan(source.first_sample);
  const FlashCache& flash = cache_.flash();
  const PieceKey block = KeyOf(source, Piece::kBlock, *source.block);
  const PieceKey extent = KeyOf(source, Piece::kExtent, *source.block);
  const float share = 1 / static_cast<float>(samples.size());
  const float bytes = share * static_cast<float>(source.block->bytes);

  if (flash.MayContain(extent.entry())) {
    for (const Sample& sample : samples) blocks_[sample.block].scanned_bytes += bytes;
  }
  if (!flash.MayContain(block.entry())) return;
  // Being on flash is evidence itself, and after a restart the only evidence.
  const int heat = 1 + flash.Heat(block.entry());
  // What an input block passes on by position when a hot key in it already explains its heat.
  constexpr float kExplainedShare = 0.125F;
  const bool explained = std::ranges::any_of(samples, [&](const Sample& sample) {
    return sample.key_heat > 1 && 2 * sample.key_heat >= heat;
  });
  for (const Sample& sample : samples) {
    blocks_[sample.block].heat +=
        share * static_cast<float>(heat) * (explained ? kExplainedShare : 1);
    blocks_[sample.block].block_bytes += bytes;
  }
}

}  // namespace warmstone
