#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cache/format/checkpoint_format.h"
#include "cache/format/region_format.h"
#include "util/mutex.h"

namespace warmstone {

// Totals over all regions. Signed, because a reader may see a removal before the addition.
struct Occupancy {
  std::atomic<int64_t> entries = 0;
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> live_bytes = 0;
  std::atomic<int64_t> index_bytes = 0;
};

// Of live entries.
struct LiveCounts {
  int64_t entries = 0;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t hot_bytes = 0;
};

struct SlotAddress {
  auto operator<=>(const SlotAddress&) const = default;

  uint32_t volume = 0;
  uint32_t slot = 0;
};

// What tells apart entries whose hashes match in the index's map. For a block it is the rest of its
// hash, so that nothing displaces it or is taken for it. Rows are too small to afford that, and all
// have the same.
enum class Fingerprint : uint64_t { kRow = uint64_t{1} << 32 };

constexpr Fingerprint FingerprintOf(uint64_t hash, EntryKind kind) {
  return kind == EntryKind::kRow ? Fingerprint::kRow : Fingerprint{(hash & kKeyHashMask) >> 16};
}

// An entry on its way into a region.
struct NewEntry {
  StoredEntry stored;
  uint64_t hash = 0;
  uint32_t group = 0;
  EntryState state = kLiveUnread;
};

// A live entry, as it was when it was looked up.
struct EntryLocation {
  uint32_t region = 0;
  uint32_t ordinal = 0;
  EntryPlace place;
  uint32_t size_bytes = 0;
  EntryState state = kDead;
  Queue queue = Queue::kProbation;
  uint64_t opened_at_bytes = 0;
  std::optional<SlotAddress> on_flash;  // Unset while the region is in its write buffer.
};

// Bytes of a region that differ from its slot.
struct PendingWrite {
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  std::vector<Range> pages;  // Ascending, so the footer goes last.
  uint64_t total_bytes = 0;
  uint64_t entry_bytes = 0;  // The part that is new entries and their summary records.
  RegionFooter footer;
  uint32_t data_bytes = 0;
};

// What DRAM knows of one region: two bytes for each entry, holding its size, kind and state; and
// while it is being filled or waits to be written, its bytes. An entry's number in the region is
// its ordinal. A region gets a slot on flash only when it is first written, so no flash stands
// empty waiting for one. Safe from many threads.
class Region {
 public:
  struct Identity {
    uint64_t stamp = 0;
    uint64_t sequence = 0;
    Queue queue = Queue::kProbation;
    uint64_t opened_at_bytes = 0;  // How much the cache had admitted by then.
  };

  Region(uint32_t number, uint32_t region_bytes, Occupancy& occupancy)
      : number_(number), region_bytes_(region_bytes), occupancy_(occupancy) {}

  uint32_t number() const { return number_; }
  Identity identity() const {
    const MutexLock lock(mutex_);
    return identity_;
  }
  std::optional<SlotAddress> slot() const {
    const MutexLock lock(mutex_);
    return slot_;
  }
  // Bytes of live entries, and of those that have a hit to their credit.
  uint32_t live_bytes() const { return live_bytes_.load(std::memory_order_relaxed); }
  uint32_t hot_bytes() const { return hot_bytes_.load(std::memory_order_relaxed); }
  // Counts afresh, and adds to `counts`.
  void Recount(LiveCounts& counts) const;

  // A region's life begins with one of these.
  void Open(const Identity& identity, std::unique_ptr<char[]> buffer);
  void Recover(const RegionFooter& footer, SlotAddress slot, std::span<const SummaryRecord> records,
               std::span<const EntryState> states);
  // Ends it. Returns how many entries were still live.
  uint32_t Clear();

  // The entry's ordinal, or nothing if it does not fit.
  std::optional<uint32_t> Append(const NewEntry& entry);

  // Also of a dead entry. Nothing if the region has been cleared.
  std::optional<Fingerprint> FingerprintAt(uint32_t ordinal) const;
  // Nothing unless the entry is live and has that fingerprint. If it is still in the write buffer
  // and `buffered` is given, copies its bytes there.
  std::optional<EntryLocation> Locate(uint32_t ordinal, Fingerprint fingerprint,
                                      std::string* buffered) const;
  EntryState State(uint32_t ordinal) const;
  // Returns whether it was live.
  bool Kill(uint32_t ordinal);
  // These do nothing if the entry has died since it was located. Kill() then returns false.
  bool Kill(const EntryLocation& location);
  void Credit(const EntryLocation& location);
  // Of one kind, or of both.
  void KillAll(std::optional<EntryKind> kind = std::nullopt);
  void KillGroup(uint32_t group);

  // Writing, by one thread at a time: assign a slot, prepare, copy out each range, finish.
  void AssignSlot(std::optional<SlotAddress> slot);
  bool has_unwritten_entries() const {
    const MutexLock lock(mutex_);
    return written_.entry_count < entries_.size();
  }
  PendingWrite PrepareWrite();
  void CopyOut(uint32_t offset, std::span<char> into) const {
    const MutexLock lock(mutex_);
    std::copy_n(&buffer_[offset], into.size(), into.data());
  }
  void FinishWrite(const PendingWrite& write);
  // Once it is full and written. Reads go to flash from here on.
  std::unique_ptr<char[]> ReleaseBuffer();

  // As last written or recovered.
  RegionFooter written_footer() const {
    const MutexLock lock(mutex_);
    return written_;
  }
  // Of the entries that the written footer covers.
  RegionStates WrittenStates() const;

 private:
  // Offsets are kept for every so many entries; the sizes in between fill one cache line.
  static constexpr uint32_t kEntriesPerOffset = 32;

  Fingerprint StoredFingerprint(uint32_t ordinal) const REQUIRES(mutex_);
  // Leaves it to the caller to book the entry.
  void AddEntry(const SummaryRecord& record, EntryState state, LiveCounts& change) REQUIRES(mutex_);
  void SetState(uint32_t ordinal, EntryState state) REQUIRES(mutex_);
  void Book(const LiveCounts& change) REQUIRES(mutex_);
  bool IsLive(const EntryLocation& location) const REQUIRES(mutex_);
  void ShrinkArrays() REQUIRES(mutex_);
  void AccountArrays() REQUIRES(mutex_);

  const uint32_t number_;
  const uint32_t region_bytes_;
  Occupancy& occupancy_;
  std::atomic<uint32_t> live_bytes_ = 0;
  std::atomic<uint32_t> hot_bytes_ = 0;

  mutable Mutex mutex_;
  Identity identity_ GUARDED_BY(mutex_);
  std::optional<SlotAddress> slot_ GUARDED_BY(mutex_);
  std::unique_ptr<char[]> buffer_ GUARDED_BY(mutex_);
  std::vector<uint16_t> entries_ GUARDED_BY(mutex_);
  std::vector<uint32_t> offsets_ GUARDED_BY(mutex_);
  std::vector<uint32_t> groups_ GUARDED_BY(mutex_);        // One for each entry that has a group.
  std::vector<uint32_t> fingerprints_ GUARDED_BY(mutex_);  // One for each block.
  // Like offsets_, but ending with the last block: how many blocks come earlier.
  std::vector<uint32_t> blocks_before_ GUARDED_BY(mutex_);
  uint32_t data_bytes_ GUARDED_BY(mutex_) = 0;
  uint32_t summary_bytes_ GUARDED_BY(mutex_) = 0;
  uint32_t array_bytes_ GUARDED_BY(mutex_) = 0;  // Its share of Occupancy::index_bytes.
  uint32_t written_data_bytes_ GUARDED_BY(mutex_) = 0;
  uint32_t charged_bytes_ GUARDED_BY(mutex_) = 0;  // Written, to whichever slot.
  RegionFooter written_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
