// What the flash cache's callers say about an entry.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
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

// Dead, or live with some hits to its credit. Each credit buys one more pass of eviction.
using EntryState = uint8_t;
inline constexpr EntryState kDead = 0;
inline constexpr EntryState kLiveUnread = 1;

// A row has one bit of the index for credits.
constexpr EntryState HottestState(EntryKind kind) { return kind == EntryKind::kRow ? 2 : 3; }

enum class Priority : uint8_t {
  kNormal,
  // For blocks. Skips admission and outstays normal entries: index and filter blocks, and kept
  // tables.
  kKeep,
};

// The most recent reads that the cache can tell apart.
inline constexpr int kMaxHeat = 15;

// A row with so many recent reads has shown that it is read again.
inline constexpr int kHeatOfProvenRow = 2;

enum class CheckpointKind : uint8_t {
  kRoutine,
  kLast,  // Before closing. It saves every row, and more of the credits.
};

// What became of the offers of one of the cache's users, such as a table. As in FlashStatistics.
struct OfferAccount {
  std::atomic<uint64_t> admitted = 0;
  std::atomic<uint64_t> admitted_bytes = 0;
  std::atomic<uint64_t> refused_by_admission = 0;
  std::atomic<uint64_t> refused_by_budget = 0;
  std::atomic<uint64_t> refused_too_large = 0;
  std::atomic<uint64_t> dropped = 0;
};

struct OfferOptions {
  Priority priority = Priority::kNormal;
  // Recent reads of the same data under other keys, as before a compaction. They are added to the
  // key's own.
  int inherited_heat = 0;
  // The caller has judged it worth caching, as with a repeated scan. Only the write budget and
  // the buffers can still refuse it.
  bool skip_admission = false;
  // Store it compressed when that saves space.
  bool compress = false;
  // Wait a moment for room in the write buffer instead of dropping it. Never for a read.
  bool may_wait = false;
  // A user asked for it ahead of use. It starts with a hit to its credit, and goes even to a slow
  // device. The caller offers it again if there is no room, so that counts as no refusal.
  bool warming = false;
  // Also counts the outcome, unless null.
  OfferAccount* account = nullptr;
};

}  // namespace warmstone
