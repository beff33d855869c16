// What the flash cache's callers say about an entry.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cache/common/secret.h"

namespace warmstone {

enum class EntryKind : uint8_t {
  // Its key always means the same bytes, so it is recovered wherever it is found intact.
  kBlock,
  // Its value can change, so it is recovered only from a checkpoint that the owner validates.
  kRow,
};

// Borrows all that it names.
struct EntryKey {
  EntryKind kind = EntryKind::kBlock;
  // Never stored. A row's may be anything. A block's are hashed without the secret, and so must
  // give nothing away.
  std::string_view bytes;
  // Encrypts the value. A block needs it only to be looked up or offered.
  const Secret* secret = nullptr;
  // For blocks: the label by which FlashCache::EraseGroup() finds it, such as a hash of its file.
  // The index is quick only while no group has more than some million blocks.
  uint32_t group = 0;
  // For blocks: stands for the hash of `bytes`, so that a listing can be traced back to its keys.
  // It must be as evenly spread.
  std::optional<uint64_t> hash = std::nullopt;
};

// What the index knows a key by.
struct EntryName {
  EntryKind kind = EntryKind::kBlock;
  uint32_t group = 0;
  uint64_t hash = 0;
};

// The most recent reads that the cache can tell apart.
inline constexpr int kMaxHeat = 15;
// A row with so many recent reads has shown that it is read again.
inline constexpr int kHeatOfProvenRow = 2;
// A block that is just worth its room has a heat of 4 to 8. It gets in at the top of that range,
// and stays until it falls to the bottom.
inline constexpr int kHeatOfProvenBlock = 8;
inline constexpr int kHeatOfCreditedBlock = 5;

// Dead, or kLiveUnread and then some more: a row's one bit of credit, or a block's heat.
using EntryState = uint8_t;
inline constexpr EntryState kDead = 0;
inline constexpr EntryState kLiveUnread = 1;
inline constexpr EntryState kCreditedRow = kLiveUnread + 1;
inline constexpr EntryState kCreditedBlock = kLiveUnread + kHeatOfCreditedBlock;

// Whether it is written again when its turn to be evicted comes.
constexpr bool HasCredit(EntryKind kind, EntryState state) {
  return state >= (kind == EntryKind::kRow ? kCreditedRow : kCreditedBlock);
}

// What its hits have earned an entry.
struct Standing {
  bool operator==(const Standing&) const = default;

  EntryState state = kDead;
  uint32_t row_marks = 0;  // Of a block: a bit for each of its rows that was read of late.
};

// The one row that a block is read for, where flash could hold that row instead.
struct RowOfBlock {
  uint64_t hash = 0;
  uint32_t rows_per_block = 0;
};

enum class Priority : uint8_t {
  kNormal,
  // For blocks. Skips admission and outstays normal entries: index and filter blocks, and kept
  // tables.
  kKeep,
};

enum class CheckpointKind : uint8_t {
  kRoutine,
  kLast,  // Before closing. It saves every row, and more of the credits.
};

// What became of the offers of one of the cache's users, such as a table. As in FlashStatistics.
struct OfferAccount : std::enable_shared_from_this<OfferAccount> {
  std::atomic<uint64_t> admitted = 0;
  std::atomic<uint64_t> admitted_bytes = 0;
  std::atomic<uint64_t> refused_by_admission = 0;
  std::atomic<uint64_t> refused_by_budget = 0;
  std::atomic<uint64_t> refused_too_large = 0;
  std::atomic<uint64_t> dropped = 0;
};

struct OfferOptions {
  Priority priority = Priority::kNormal;
  // An offer stands for one read that went to the disk, unless it has this or skips admission.
  // These are recent reads that flash has not seen: in DRAM, or under other keys before a
  // compaction.
  int inherited_heat = 0;
  // The caller has judged it worth caching, as with a repeated scan. Only the write budget and
  // the buffers can still refuse it.
  bool skip_admission = false;
  // For a row that has just cost a disk read, which its neighbours share.
  bool leads = false;
  // For a row that is of use only with the one just taken. It is taken too, at `inherited_heat`.
  bool neighbour = false;
  // Store it compressed when that saves space.
  bool compress = false;
  // Wait a moment for room in the write buffer instead of dropping it. Never for a read.
  bool may_wait = false;
  // A user asked for it ahead of use. A block starts with a credit. It goes even to a slow
  // device. The caller offers it again if there is no room, so that counts as no refusal.
  bool warming = false;
  std::optional<RowOfBlock> row = std::nullopt;
  // Unless null, FlashCache::OfferMiss() calls it for an entry that is wanted, and drops that if it
  // says no. It may do I/O.
  const std::function<bool()>* confirm = nullptr;
  // Also counts the outcome, unless null. For FlashCache::OfferMiss(), a shared_ptr must own it.
  OfferAccount* account = nullptr;
};

// What is to be stored for a value that a reader has missed.
struct Encoding {
  using Function = std::function<std::string(std::string_view value)>;

  size_t expected_bytes = 0;  // Once encoded and compressed. Admission goes by this.
  Function encode;            // Null for the value itself.
};

}  // namespace warmstone
