// What a store saves of its rows' dictionaries, before it is sealed. docs/internals/formats.md
// has the layout.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

struct DictionaryFile {
  // Random names of this file's last versions, its own last.
  std::vector<uint64_t> versions;
  // By table, and then by number. Numbers start at 1.
  std::map<uint32_t, std::map<uint64_t, std::string>> tables;
};

std::string EncodeDictionaryFile(const DictionaryFile& file);
// Nothing if it is damaged, or of another format.
std::optional<DictionaryFile> DecodeDictionaryFile(std::string_view bytes);

}  // namespace warmstone
