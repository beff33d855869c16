#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "cache/common/entry.h"

namespace warmstone {

// The name on flash of an entry of RocksDB's block cache or blob cache.
class VictimKey {
 public:
  // Nothing for a key that may mean other bytes in another process or another cache.
  static std::optional<VictimKey> From(std::string_view cache_key);

  // Borrows from this object.
  EntryKey entry() const { return {EntryKind::kBlock, {bytes_.data(), bytes_.size()}}; }

 private:
  VictimKey() = default;

  // Its length alone sets it apart from the block tier's keys, with which it may share a flash.
  std::array<char, 18> bytes_{};
};

}  // namespace warmstone
