#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cache/log/index_log.h"
#include "cache/log/region_writer.h"

namespace warmstone {

// Brings the index of a device back, a step at a time, while lookups and erases go on:
//
// 1. It reads the index log from its end. A shard serves as soon as its last whole record is met.
// 2. It reads the header of each slot, and drops the regions that have been overwritten since.
// 3. It reads the regions that the log does not know, and takes their blocks.
// 4. It hands the slots to the writer, and from then on entries are admitted.
//
// Not thread-safe.
class IndexLoader {
 public:
  struct Found {
    Checkpoint checkpoint;  // Empty if there is none.
    uint32_t old_slot_count = 0;
    std::string remark;
  };

  IndexLoader(Volume& volume, Index& index, IndexLog& log, RegionWriter& writer, Monitor& monitor,
              Found found);

  // Returns what the step cost, in bytes read or their equal. The last logs one line. One that
  // meets a device out of service is taken again by the next call.
  uint64_t Step();
  bool done() const { return !index_.loading(); }

  // For a checkpoint meanwhile: what the loader has still to make up for.
  void Describe(Checkpoint& checkpoint) const;

 private:
  enum class Phase { kLog, kRestOfShards, kHeaders, kSweep, kUnknownRegions, kHandOver };

  struct Pending {
    std::vector<ShardRecord> records;  // Newest first.
    uint64_t newest_position = 0;
    uint64_t oldest_position = 0;
  };
  struct SoundRegion {
    uint32_t slot = 0;
    RegionHeader header;
    std::optional<uint32_t> unknown_from;  // The offset from which the log does not know it.
  };

  uint64_t ReadLog();
  void TakeRecord(uint32_t shard, uint64_t position, ShardRecord record);
  uint64_t LoadShard(uint32_t number, Pending pending);
  uint64_t LoadRestOfShards();
  uint64_t ReadHeaders();
  // `head` is what the slot begins with, or empty if it was not read.
  void JudgeSlot(uint32_t slot, std::string_view head);
  uint64_t Sweep();
  uint64_t ReadUnknownRegion();
  uint64_t HandOver();
  void Report() const;
  void Begin(Phase phase);

  Volume& volume_;
  Index& index_;
  Regions& regions_ = index_.commons().regions;
  IndexLog& log_;
  RegionWriter& writer_;
  Monitor& monitor_;
  Found found_;
  IndexLogReader reader_{volume_, found_.old_slot_count, found_.checkpoint};

  Phase phase_ = Phase::kLog;
  uint32_t next_ = 0;  // Of whatever the phase goes through.
  std::unordered_map<uint32_t, Pending> pending_;
  std::vector<bool> is_loaded_;   // By shard.
  std::vector<bool> is_for_log_;  // By slot.
  std::vector<SoundRegion> sound_;
  uint64_t next_sequence_ = found_.checkpoint.region_horizon;
  bool has_lost_regions_ = false;
  uint64_t unsound_regions_ = 0;
  uint64_t salvaged_bytes_ = 0;
};

}  // namespace warmstone
