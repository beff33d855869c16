#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {

// Names a row. Borrows its key.
struct RowKey {
  RowKey(uint32_t column_family_id, std::string_view user_key)
      : table_id(column_family_id), key(user_key), hash(Hash64(user_key, column_family_id)) {}

  uint32_t table_id;  // A store never uses one twice, so a dropped table's rows are unreachable.
  std::string_view key;
  uint64_t hash;
};

// The form that flash and deleted ranges use. The keys of one table keep their order, and no other
// table's come between them.
inline std::string FlatKey(uint32_t table_id, std::string_view key) {
  std::string flat;
  flat.reserve(key.size() + 1);
  AppendVarint(flat, table_id);
  return std::move(flat.append(key));
}

}  // namespace warmstone
