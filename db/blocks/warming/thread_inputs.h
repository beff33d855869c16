#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/blocks/block_cache.h"
#include "db/blocks/warming/heat_tracker.h"
#include "db/blocks/warming/index_order.h"

namespace warmstone {

// What a new table file inherits, and from whom.
struct Inheritance {
  std::shared_ptr<TableFile> output;  // Null if it inherits nothing.
  std::vector<BlockHeat> blocks;
  std::vector<std::shared_ptr<FileRecord>> inputs;
};

// The table files that one thread seems to be compacting. One thread at a time.
class ThreadInputs {
 public:
  void Add(const TableFile& file);
  // The thread has finished that file. It reads indexes, unless no input is on flash, and forgets
  // the inputs that can be of no later output.
  Inheritance PassOnTo(const BlockLayer& layer, const std::string& path);
  void ForgetDeleted();
  void ForgetAll() { inputs_.clear(); }

 private:
  struct Input {
    std::string path;
    std::shared_ptr<FileRecord> record;
    bool direct = false;
    bool is_fresh = true;  // Read since the last output.
    bool was_index_sought = false;
    std::shared_ptr<const TableIndex> index = nullptr;
  };

  bool AnyOnFlash() const;
  void ReadIndexes(Disk& disk);
  bool IsDescending(const TableIndex& output) const;
  std::vector<CompactionInputs::Input> Overlapping(const TableIndex& output,
                                                   const IndexOrder& order) const;

  std::vector<Input> inputs_;  // In the order of their first reads.
  std::string last_flushed_;   // The last output that had no input.
  std::string last_key_;       // Of the last output whose index was read.
};

}  // namespace warmstone
