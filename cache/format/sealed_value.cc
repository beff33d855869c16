#include "cache/format/sealed_value.h"

#include "cache/format/compression.h"

namespace warmstone {

ValueToSeal::ValueToSeal(std::string_view value, bool compress)
    : value_(value), is_compressed_(compress && CompressValue(value, compressed_)) {}

std::string ValueToSeal::Seal(const EntryKey& key) const {
  std::string sealed;
  sealed.reserve(sealed_bytes());
  sealed.append(Secret::kSealBytes, '\0').append(stored());
  key.secret->Seal(key.bytes, sealed, /*mark=*/is_compressed_);
  return sealed;
}

bool OpenValue(const EntryKey& key, std::string_view sealed, std::string& value) {
  return key.secret->Open(key.bytes, sealed, value) &&
         (!Secret::IsMarked(sealed) || DecompressValue(value, value));
}

}  // namespace warmstone
