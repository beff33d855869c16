#include "db/store/metadata/table_settings.h"

#include <utility>
#include <vector>

#include "db/store/metadata/record_text.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr RecordFormat kSettingsFormat = {"warmstone", 3};
constexpr std::string_view kDirectoryAttribute = "directory=";

// Empty for a value that is no policy.
std::string_view AttributeOf(CachePolicy policy) {
  switch (policy) {
    case CachePolicy::kDefault: return "policy=default";
    case CachePolicy::kKeep: return "policy=keep";
    case CachePolicy::kNone: return "policy=none";
  }
  return {};
}

bool ParseDirectory(std::string_view attribute, std::string& directory) {
  if (!attribute.starts_with(kDirectoryAttribute) || !directory.empty()) return false;
  directory = attribute.substr(kDirectoryAttribute.size());
  return directory.starts_with('/') && directory.find('\0') == std::string::npos;
}

bool ParseSetting(const Record& words, TableSettings& settings) {
  if (words.size() == 2 && words[0] == "wal")
    return ParseDirectory(words[1], settings.wal_directory);
  if (words.size() < 3 || words.size() > 4 || words[0] != "table") return false;
  TableOptions table;
  if (words.size() == 4 && !ParseDirectory(words[3], table.directory)) return false;
  for (const CachePolicy policy : {CachePolicy::kDefault, CachePolicy::kKeep, CachePolicy::kNone}) {
    table.policy = policy;
    if (AttributeOf(policy) == words[2]) return settings.tables.emplace(words[1], table).second;
  }
  return false;
}

}  // namespace

bool IsValid(CachePolicy policy) { return !AttributeOf(policy).empty(); }

std::string FormatTableSettings(const TableSettings& settings) {
  std::vector<Record> records;
  const auto add = [&](Record record, const std::string& directory) {
    if (!directory.empty()) record.push_back(std::string(kDirectoryAttribute) + directory);
    records.push_back(std::move(record));
  };
  if (!settings.wal_directory.empty()) add({"wal"}, settings.wal_directory);
  for (const auto& [name, table] : settings.tables) {
    if (table.policy == CachePolicy::kDefault && table.directory.empty()) continue;
    add({"table", name, std::string(AttributeOf(table.policy))}, table.directory);
  }
  records.push_back(SealOf(kSettingsFormat, records));
  return FormatRecords(kSettingsFormat, records);
}

Result<TableSettings> ParseTableSettings(std::string_view text) {
  TableSettings settings;
  bool has_checksum = text.starts_with("warmstone 3");
  WARMSTONE_RETURN_IF_ERROR(ParseRecords(kSettingsFormat, text, [&](const Record& words) {
    has_checksum = has_checksum || words[0] == "checksum";
    return words[0] == "checksum" || ParseSetting(words, settings);
  }));
  if (has_checksum && text != FormatTableSettings(settings)) {
    return Status(StatusCode::kCorruption, "its checksum is wrong");
  }
  return settings;
}

}  // namespace warmstone
