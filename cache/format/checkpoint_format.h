// A checkpoint: which entries of one device were live, and how hot, when it was taken.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

// Two bits: dead, or live with up to two hits to its credit. Each credit buys one more pass
// of eviction.
using EntryState = uint8_t;
inline constexpr EntryState kDead = 0;
inline constexpr EntryState kLiveUnread = 1;
inline constexpr EntryState kLiveHottest = 3;

// The states of a region's first entries.
struct RegionStates {
  uint64_t stamp = 0;
  uint32_t count = 0;
  std::string packed;

  static uint64_t EncodedBytes(uint64_t count) { return 12 + (count + 3) / 4; }

  void Add(EntryState state) {
    if (count % 4 == 0) packed.push_back('\0');
    packed.back() = static_cast<char>(packed.back() | state << (count % 4 * 2));
    ++count;
  }
  EntryState At(uint32_t ordinal) const {
    return static_cast<uint8_t>(packed[ordinal / 4]) >> (ordinal % 4 * 2) & 3;
  }
};

struct Checkpoint {
  uint64_t id = 0;  // Random, and the same on every device.
  uint64_t sequence = 0;
  // A region with a lower sequence that is not listed had been freed, though its slot still has it.
  uint64_t region_horizon = 0;
  // What the owner of the rows needs in order to validate them. Empty if there is none.
  std::string tag;
  std::vector<RegionStates> regions;
};

// Whole pages.
std::string EncodeCheckpoint(const Checkpoint& checkpoint);
// How many bytes the checkpoint claims to have, from its first page; nothing if none starts there.
std::optional<uint64_t> CheckpointBytes(std::string_view first_page);
std::optional<Checkpoint> DecodeCheckpoint(std::string_view bytes);

}  // namespace warmstone
