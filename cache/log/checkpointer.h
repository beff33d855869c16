#pragma once

#include <optional>

#include "cache/log/index_log.h"
#include "cache/log/region_writer.h"

namespace warmstone {

// Brings the index log up to date, at a cost in proportion to what has changed. To keep the log
// short, each byte of changes pays for three bytes of whole records, of the shards that hold the
// log back. Not thread-safe.
class Checkpointer {
 public:
  Checkpointer(Index& index, IndexLog& log, RegionWriter& writer, WriteBudget& budget)
      : index_(index), log_(log), writer_(writer), budget_(budget) {}

  // Returns the part of a checkpoint that describes the log and the regions. Nothing if the log
  // could not be written; the next call goes on from there. While the index loads, it saves erases
  // alone.
  std::optional<Checkpoint> Save(CheckpointKind kind);
  // Once that checkpoint is on the device, or never will be.
  void FreeSlotsBefore(const Checkpoint& checkpoint);
  // Forgets all rows, in DRAM and in the log.
  void VoidRows();

  // What the last checkpoint had to write to the log.
  uint64_t change_bytes() const { return change_bytes_; }

 private:
  void Flush(CheckpointKind kind);
  bool SaveChanges();
  bool SaveOldest();
  bool SaveCredits();
  bool Save(Shard& shard, Shard::Saving saving);
  IndexLog::TakeSlot SlotSource();
  Checkpoint Describe() const;

  Index& index_;
  IndexLog& log_;
  RegionWriter& writer_;
  WriteBudget& budget_;
  uint64_t change_bytes_ = 0;
  int64_t owed_bytes_ = 0;       // Of whole records.
  uint64_t admitted_bytes_ = 0;  // By the last checkpoint.
  bool holds_record_ = false;
};

}  // namespace warmstone
