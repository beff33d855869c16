// A value as flash holds it: compressed if that was asked for and pays, and encrypted.
#pragma once

#include <string>
#include <string_view>

#include "cache/format/region_format.h"

namespace warmstone {

// What sealing adds to a value.
inline constexpr size_t kSealedValueOverheadBytes = Secret::kSealBytes;

// What an entry with a sealed value of that size takes in a region.
constexpr uint64_t StoredBytes(EntryKind kind, uint64_t sealed_bytes) {
  return sealed_bytes + (kind == EntryKind::kRow ? PageRow::kUsualOverheadBytes : kItemHeaderBytes);
}

// A value on its way to flash. Its size is known before it is encrypted, which a refusal saves.
// Borrows the value.
class ValueToSeal {
 public:
  ValueToSeal(std::string_view value, bool compress);

  size_t sealed_bytes() const { return kSealedValueOverheadBytes + stored().size(); }
  std::string Seal(const EntryKey& key) const;

 private:
  std::string_view stored() const { return is_compressed_ ? compressed_ : value_; }

  std::string_view value_;
  std::string compressed_;
  bool is_compressed_;
};

// False, with `value` unspecified, unless `sealed` was made for that very key.
bool OpenValue(const EntryKey& key, std::string_view sealed, std::string& value);

}  // namespace warmstone
