#include "db/blocks/warming/thread_inputs.h"

#include <algorithm>
#include <utility>

#include "db/blocks/warming/key_scale.h"
#include "util/path.h"

namespace warmstone {
namespace {

std::string_view LastKeyOf(const TableIndex& index) { return index.separator(index.size() - 1); }

// A database may have several directories, a restored one has files of another id, and an ingested
// file names no column family.
bool MayBeMergedInto(const std::string& path, const FileRecord& input, const TableFile& output) {
  const TableLayout& from = input.layout;
  const TableLayout& to = output.layout();
  return from.identity != to.identity && from.comparator == to.comparator &&
         (from.column_family.empty() || from.column_family == to.column_family) &&
         (from.database_id == to.database_id ||
          ParentOf(path) == ParentOf(output.disk_file().path()));
}

// The output's own keys would take reading all of it, so the tracker gets likely ones.
std::vector<BlockHeat> TrackGuessedKeys(HeatTracker& tracker, const TableIndex& output) {
  const KeyScale scale(output);
  for (size_t block = 0; block < output.size(); ++block) {
    const std::string_view from = output.separator(block == 0 ? 0 : block - 1);
    for (size_t key = 0; key < HeatTracker::kSamplesPerBlock; ++key) {
      const double fraction = (static_cast<double>(key) + 0.5) / HeatTracker::kSamplesPerBlock;
      tracker.AddKey(scale.Between(from, output.separator(block), fraction),
                     output.block(block).offset);
    }
  }
  std::vector<BlockHeat> blocks = tracker.Finish();
  for (size_t block = 0; block < blocks.size(); ++block)
    blocks[block].bytes = output.block(block).bytes;
  return blocks;
}

}  // namespace

void ThreadInputs::Add(const TableFile& file) {
  constexpr size_t kMaxInputs = 128;
  const auto known = std::ranges::find(inputs_, file.record(), &Input::record);
  if (known != inputs_.end()) {
    known->is_fresh = true;
    return;
  }
  const std::string& path = file.disk_file().path();
  // A flush reads what it has written, to check it.
  if (!path.ends_with(".sst") || path == last_flushed_) return;
  if (inputs_.size() >= kMaxInputs) inputs_.erase(inputs_.begin());
  inputs_.push_back({.path = path, .record = file.record(), .direct = file.alignment() > 1});
}

void ThreadInputs::ForgetDeleted() {
  std::erase_if(inputs_, [](const Input& input) { return input.record->gone.load(); });
}

Inheritance ThreadInputs::PassOnTo(const BlockLayer& layer, const std::string& path) {
  ForgetDeleted();
  if (inputs_.empty()) last_flushed_ = path;
  if (!AnyOnFlash()) return {};
  const auto output = layer.cache->Open(*layer.disk, path, inputs_.back().direct);
  if (output == nullptr || output->policy() == CachePolicy::kNone) return {};
  std::erase_if(inputs_, [&](const Input& input) {
    return !MayBeMergedInto(input.path, *input.record, *output);
  });
  const auto index = AnyOnFlash() ? ReadTableIndex(output->disk_file(), output->layout()) : nullptr;
  if (index == nullptr) return {};
  ReadIndexes(*layer.disk);
  const IndexOrder order(IsDescending(*index));
  if (!order.Fits(*index)) return {};

  // A small input is read at once, and then goes into many outputs. But those of one compaction
  // follow each other, so a step back begins the next.
  if (order.Compare(index->separator(0), last_key_) < 0) {
    std::erase_if(inputs_, [](const Input& input) { return !input.is_fresh; });
  }
  last_key_ = LastKeyOf(*index);
  std::vector<CompactionInputs::Input> sources = Overlapping(*index, order);
  std::erase_if(inputs_, [&](const Input& input) {
    return input.index != nullptr && order.Compare(LastKeyOf(*input.index), last_key_) <= 0;
  });
  for (Input& input : inputs_) input.is_fresh = false;
  if (sources.empty()) return {};

  Inheritance inheritance{.output = output};
  for (const CompactionInputs::Input& source : sources) inheritance.inputs.push_back(source.record);
  HeatTracker tracker(*layer.cache,
                      std::make_shared<CompactionInputs>(*layer.cache, layer.disk,
                                                         /*direct=*/false, std::move(sources)),
                      std::make_unique<IndexOrder>(order), output->layout().column_family_id);
  inheritance.blocks = TrackGuessedKeys(tracker, *index);
  return inheritance;
}

bool ThreadInputs::AnyOnFlash() const {
  return std::ranges::any_of(
      inputs_, [](const Input& input) { return input.record->may_be_on_flash.load(); });
}

void ThreadInputs::ReadIndexes(Disk& disk) {
  constexpr size_t kEnoughIndexBytes = 64 * kMiB;
  size_t index_bytes = 0;
  for (const Input& input : inputs_) index_bytes += input.index ? input.index->memory_bytes() : 0;
  for (Input& input : inputs_) {
    if (index_bytes >= kEnoughIndexBytes) return;
    if (!input.record->may_be_on_flash || std::exchange(input.was_index_sought, true)) continue;
    if (const auto file = disk.Open(input.path, input.direct))
      input.index = ReadTableIndex(*file, input.record->layout);
    if (input.index != nullptr) index_bytes += input.index->memory_bytes();
  }
}

bool ThreadInputs::IsDescending(const TableIndex& output) const {
  if (output.separator(0) != LastKeyOf(output)) return output.separator(0) > LastKeyOf(output);
  return std::ranges::any_of(inputs_, [](const Input& input) {
    return input.index != nullptr && input.index->separator(0) > LastKeyOf(*input.index);
  });
}

// An index does not say where its first block begins, so that is taken for where it ends.
std::vector<CompactionInputs::Input> ThreadInputs::Overlapping(const TableIndex& output,
                                                               const IndexOrder& order) const {
  std::vector<CompactionInputs::Input> sources;
  for (const Input& input : inputs_) {
    if (input.index == nullptr) continue;
    const std::string_view first = input.index->separator(0);
    const std::string_view last = LastKeyOf(*input.index);
    if (order.Compare(first, LastKeyOf(output)) <= 0 &&
        order.Compare(last, output.separator(0)) >= 0 && order.Fits(*input.index)) {
      sources.push_back({input.path, input.record, std::string(first), std::string(last),
                         order.Search(input.index)});
    }
  }
  return sources;
}

}  // namespace warmstone
