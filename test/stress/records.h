// The keys and values of the stress program.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone::stress {

inline constexpr int kTables = 3;
inline constexpr std::array<std::string_view, kTables> kTableNames = {"default", "one", "two"};

// A shard is a run of keys, in all tables. A write stays within one shard.
inline constexpr int kShards = 32;
inline constexpr int kKeysPerShard = 32;
inline constexpr int kKeys = kShards * kKeysPerShard;

// A reading of the model's clock. A value's version is the ticket at which its write began, and
// that of an absent key is 0.
using Ticket = uint32_t;

// Keys sort by their numbers. kKeys is allowed, as a bound.
std::string KeyOf(int number);
std::optional<int> NumberOf(std::string_view key);

// The values of one database. Each names its database, table, key and version, and the rest of its
// bytes follow from those.
struct Values {
  std::string Make(int table, int key, Ticket version) const;
  // Fails unless `value` is one that Make() gives for this table and key.
  Result<Ticket> VersionOf(int table, int key, std::string_view value) const;

  uint32_t database = 0;
  uint32_t usual_bytes = 0;
};

}  // namespace warmstone::stress
