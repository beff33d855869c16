#include "cache/format/sealed_value.h"

#include "cache/format/compression.h"

namespace warmstone {
namespace {

// The last byte of what is encrypted. Other values are free, as for dictionaries.
enum Form : char { kPlain = 0, kCompressed = 1 };

}  // namespace

ValueToSeal::ValueToSeal(std::string_view value, bool compress)
    : value_(value), is_compressed_(compress && CompressValue(value, compressed_)) {}

std::string ValueToSeal::Seal(const EntryKey& key) const {
  std::string sealed;
  sealed.reserve(sealed_bytes());
  sealed.append(Secret::kSealBytes, '\0').append(stored());
  sealed.push_back(is_compressed_ ? kCompressed : kPlain);
  key.secret->Seal(key.bytes, sealed);
  return sealed;
}

bool OpenValue(const EntryKey& key, std::string_view sealed, std::string& value) {
  if (!key.secret->Open(key.bytes, sealed, value) || value.empty()) return false;
  const char form = value.back();
  value.pop_back();
  return form == kPlain || (form == kCompressed && DecompressValue(value, value));
}

}  // namespace warmstone
