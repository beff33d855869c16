#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "db/blocks/block_cache.h"
#include "db/blocks/warming/key_order.h"
#include "util/mutex.h"

namespace warmstone {

// What one block of a new table file inherits.
struct BlockHeat {
  uint64_t offset = 0;
  uint64_t bytes = 0;  // 0 if it ends where the next begins.
  // Its share of the recent reads of the cached input blocks that its keys came from.
  float heat = 0;
  // Its share of their bytes, and of the bytes of input that scans have cached.
  float block_bytes = 0;
  float scanned_bytes = 0;
  int key_heat = 0;  // Of its hottest key, where the keys of Gets are known.
};

// The files that a compaction reads and that flash may cache. Safe from many threads.
class CompactionInputs {
 public:
  struct Input {
    std::string path;
    std::shared_ptr<FileRecord> record;
    std::string smallest_key;
    std::string largest_key;
    BlockIndex index = nullptr;  // If it has been read already.
  };

  CompactionInputs(BlockCache& cache, std::shared_ptr<Disk> disk, bool direct,
                   std::vector<Input> inputs)
      : cache_(cache), disk_(std::move(disk)), direct_(direct), inputs_(std::move(inputs)) {}

  const std::vector<Input>& inputs() const { return inputs_; }
  // Kept for the next output file, until it is released. Empty if the file cannot be opened.
  BlockIndex Index(size_t input, const KeyOrder& order);
  void ReleaseIndex(size_t input);

 private:
  BlockCache& cache_;
  const std::shared_ptr<Disk> disk_;
  const bool direct_;
  const std::vector<Input> inputs_;
  Mutex mutex_;
  std::vector<BlockIndex> indexes_ GUARDED_BY(mutex_) = std::vector<BlockIndex>(inputs_.size());
};

// Follows the keys of one table file as it is written, and works out which of its blocks are hot.
// A few keys of each block are looked up in the inputs' indexes; a cached input block then shares
// out its heat among the keys that fell in it.
class HeatTracker {
 public:
  static constexpr size_t kSamplesPerBlock = 4;

  // `inputs` is null for a flush. Without their `order`, only hot keys make a block hot.
  HeatTracker(BlockCache& cache, std::shared_ptr<CompactionInputs> inputs,
              std::unique_ptr<KeyOrder> order, uint32_t column_family_id);

  void AddKey(std::string_view key, uint64_t block_offset);
  // Every block, in order.
  std::vector<BlockHeat> Finish();

 private:
  // An input whose keys span the present one.
  struct Source {
    size_t input;
    BlockLocator locate;
    // The block that the samples from `first_sample` on fell in.
    std::optional<BlockRange> block = std::nullopt;
    size_t first_sample = 0;
    bool cached = false;  // As a block or in an extent.
  };
  struct Sample {
    uint32_t block = 0;
    int key_heat = 0;  // Of the hottest key since the sample before.
  };

  void LocateSamples();
  void UpdateSources(const std::string& first_key, const std::string& last_key);
  void Advance(Source& source);
  // The samples from `sample` on fall in `block`.
  void MoveTo(Source& source, const std::optional<BlockRange>& block, size_t sample);
  void ShareOut(const Source& source, size_t end_sample);
  PieceKey KeyOf(const Source& source, Piece piece, const BlockRange& block) const;
  bool IsCached(const Source& source, const BlockRange& block) const;

  BlockCache& cache_;
  const std::shared_ptr<CompactionInputs> inputs_;
  const std::unique_ptr<KeyOrder> order_;
  const uint32_t column_family_id_;
  std::vector<size_t> waiting_;  // Inputs not yet reached, the next one last.
  std::vector<size_t> cold_;     // Those reached that are no source yet.
  std::list<Source> sources_;
  std::vector<BlockHeat> blocks_;
  std::vector<Sample> samples_;
  std::vector<std::string> unlocated_keys_;  // Of the last few samples.
  size_t keys_in_block_ = 0;
  size_t keys_per_sample_ = 1;
  int key_heat_ = 0;
};

}  // namespace warmstone
