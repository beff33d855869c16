// The index log: the shards' records, one after another, cut into chunks that lie in slots of their
// own. Each chunk leads to the one before, and a checkpoint to the last. So it is read from its
// end, and whatever part of it is read shows every later change.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cache/format/checkpoint_format.h"
#include "cache/index/shard.h"

namespace warmstone {

// Appends to the log, and knows how much of it is still needed. Not thread-safe.
class IndexLog {
 public:
  using TakeSlot = std::function<std::optional<uint32_t>()>;

  // Goes on from `recovered`, whose slots it learns from the reader.
  IndexLog(Volume& volume, WriteBudget& budget, const Checkpoint& recovered);

  void Append(Shard& shard, const ShardRecord& record);
  // Writes what has been appended, or with `all` false the chunks that it fills. What is not
  // written stays for the next call. Without `take_slot` only spare slots are used.
  bool Write(bool all, const TakeSlot& take_slot);
  void TopUpSpareSlots(const TakeSlot& take_slot);
  // Once all is written.
  void Describe(Checkpoint& checkpoint) const;

  uint64_t end() const { return written_end_ + pending_.size(); }
  bool lacks_slot() const { return next_offset_ == region_bytes_ && spare_slots_.empty(); }
  uint64_t rows_start() const { return rows_start_; }
  void VoidRows() { rows_start_ = end(); }

  // The shard that needs the oldest record, once the index has loaded.
  Shard* Oldest();
  // Calls `visit` for shards in that order, until it returns false.
  void VisitOldest(const std::function<bool(Shard&)>& visit);
  // Whether that shard has to be saved whole, whatever it costs: the log has grown past
  // `most_bytes` or half of the device, or lies past its end.
  bool MustMoveOn(const Shard& oldest, uint64_t most_bytes) const;
  void DropUnneeded();
  // The slots that hold nothing from `start` on.
  std::vector<uint32_t> ReleaseSlotsBefore(uint64_t start);

  // For the loader, newest first. `end` is the position past the chunk.
  void AdoptChunk(const ChunkLink& link, uint64_t end);
  void AdoptShard(Shard& shard, uint64_t position);
  // Nothing before `position` will be read again.
  void GiveUpBefore(uint64_t position);
  // After the last shard has been adopted.
  void SortShards();
  std::vector<uint32_t> Slots() const;

 private:
  struct Piece {
    uint32_t slot;
    uint64_t end;
  };
  struct Need {
    uint64_t position;
    Shard* shard;
  };

  bool WriteChunk(const TakeSlot& take_slot);

  Volume& volume_;
  WriteBudget& budget_;
  const uint32_t slot_count_ = volume_.layout().slot_count();
  const uint32_t region_bytes_ = volume_.layout().region_bytes();

  ChunkLink last_chunk_;
  uint64_t start_;
  uint64_t written_end_;
  uint64_t rows_start_;
  uint64_t cut_off_before_ = 0;  // What lay past the end of a device that has shrunk.
  std::string pending_;
  std::deque<Piece> pieces_;              // Oldest first.
  uint32_t next_offset_ = region_bytes_;  // In the last of them.
  std::vector<uint32_t> spare_slots_;
  // Oldest first. One counts only while it has its shard's log_position.
  std::deque<Need> needs_;
};

// Reads a log from its end. Not thread-safe.
class IndexLogReader {
 public:
  using Visit = std::function<void(uint32_t shard, uint64_t position, ShardRecord record)>;

  IndexLogReader(Volume& volume, uint32_t slot_count, const Checkpoint& checkpoint)
      : volume_(volume),
        slot_count_(slot_count),
        next_(checkpoint.last_chunk),
        start_(checkpoint.log_start),
        position_(checkpoint.log_end) {}

  // Reads one chunk, tells `log` of it, and visits the records that it completes. Returns its size,
  // or 0 if there is no more to be read.
  uint32_t ReadChunk(IndexLog& log, const Visit& visit);
  // Of the oldest record so far.
  uint64_t position() const { return position_; }
  bool has_read_all() const { return position_ <= start_; }

 private:
  Volume& volume_;
  const uint32_t slot_count_;
  ChunkLink next_;
  const uint64_t start_;
  uint64_t position_;
  std::string unparsed_;  // Ends at `position_`.
};

}  // namespace warmstone
