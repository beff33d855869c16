#include "db/rows/cache/dictionary_file.h"

#include "util/coding.h"

namespace warmstone {
namespace {

constexpr uint8_t kDictionaryFormatVersion = 1;

}  // namespace

std::string EncodeDictionaryFile(const DictionaryFile& file) {
  std::string bytes;
  AppendFixed(bytes, kDictionaryFormatVersion);
  AppendVarint(bytes, file.versions.size());
  for (const uint64_t version : file.versions) AppendFixed(bytes, version);
  for (const auto& [table_id, dictionaries] : file.tables) {
    for (const auto& [number, dictionary] : dictionaries) {
      AppendFixed(bytes, table_id);
      AppendVarint(bytes, number);
      AppendSized(bytes, dictionary);
    }
  }
  return bytes;
}

std::optional<DictionaryFile> DecodeDictionaryFile(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.Fixed<uint8_t>() != kDictionaryFormatVersion) return std::nullopt;
  DictionaryFile file;
  for (uint64_t left = reader.Varint(); left > 0 && reader.ok(); --left) {
    file.versions.push_back(reader.Fixed<uint64_t>());
  }
  while (!reader.rest().empty()) {
    auto& dictionaries = file.tables[reader.Fixed<uint32_t>()];
    const uint64_t number = reader.Varint();
    if (number == 0 || !dictionaries.emplace(number, reader.Sized()).second) return std::nullopt;
  }
  return reader.ok() ? std::optional(std::move(file)) : std::nullopt;
}

}  // namespace warmstone
