#include "db/store/metadata/stored_options.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

std::string Unescape(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '\\' && i + 1 < text.size()) {
      c = text[++i];
      if (c == 'n') c = '\n';
      if (c == 'r') c = '\r';
    }
    bytes += c;
  }
  return bytes;
}

StoredOptions Parse(std::string_view text) {
  constexpr std::string_view kFamilyStart = "[CFOptions \"";
  StoredOptions stored;
  StoredOptions::Family* family = nullptr;
  StoredOptions::Section* section = nullptr;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (line.starts_with(kFamilyStart)) {
      family = &stored.families[TableOfHeading(line)];
      section = &family->options;
      continue;
    }
    if (line.starts_with('[')) {
      section = line == "[DBOptions]" ? &stored.db_options : nullptr;
      if (family != nullptr && line.starts_with("[TableOptions/")) section = &family->table_options;
      continue;
    }
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = line.substr(0, equals);
    const std::string value = Unescape(line.substr(equals + 1));
    if (section != nullptr) section->emplace(name, value);
    if (name == "wal_dir" && value != "nullptr") stored.wal_dir = value;
  }
  // A table's own options are followed by those of its files.
  stored.whole =
      !stored.families.empty() && std::ranges::none_of(stored.families, [](const auto& entry) {
        return entry.second.table_options.empty();
      });
  return stored;
}

}  // namespace

std::string_view StoredOptions::Family::Object(const std::string& option) const {
  const auto found = options.find(option);
  return found == options.end() || found->second == "nullptr" ? std::string_view() : found->second;
}

std::string TableOfHeading(std::string_view heading) {
  if (heading.find('"') == std::string_view::npos) return {};
  heading.remove_prefix(heading.find('"') + 1);
  return Unescape(heading.substr(0, heading.rfind('"')));
}

Result<std::string> NewestOptionsFile(const Directory& directory) {
  constexpr std::string_view kPrefix = "OPTIONS-";
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, directory.List());
  std::string_view newest;
  uint64_t newest_number = 0;
  for (const std::string_view name : names) {
    if (!name.starts_with(kPrefix)) continue;
    const uint64_t number = ParseUnsigned(name.substr(kPrefix.size())).value_or(0);
    if (number <= newest_number) continue;
    newest = name;
    newest_number = number;
  }
  return std::string(newest);
}

Result<StoredOptions> ReadStoredOptions(const Directory& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string name, NewestOptionsFile(directory));
  if (name.empty()) return StoredOptions();
  const Result<std::string> text = directory.Read(name);
  if (text.status().not_found()) {
    return Status(StatusCode::kBusy, directory / name + " was replaced while being read");
  }
  WARMSTONE_RETURN_IF_ERROR(text.status());
  StoredOptions stored = Parse(*text);
  stored.path = directory / name;
  return stored;
}

// An object is written as its name, or as {id=NAME;option=value;...} in any order.
std::string_view ObjectName(std::string_view object) {
  if (object.starts_with('{') && object.ends_with('}')) {
    for (const std::string_view part : Split(object.substr(1, object.size() - 2), ';')) {
      if (part.starts_with("id=")) return part.substr(3);
    }
  }
  return object;
}

}  // namespace warmstone
