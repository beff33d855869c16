#include "db/store/metadata/table_settings.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "db/store/metadata/record_text.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr RecordFormat kSettingsFormat = {"warmstone", 3};
constexpr std::string_view kDirectoryAttribute = "directory=";
constexpr std::string_view kCountersMark = "WarmstoneCounters";
constexpr std::string_view kExpiryMark = "WarmstoneExpiry.";

// 0 or less for anything but a positive number that fits.
std::chrono::seconds ParseSeconds(std::string_view digits) {
  return std::chrono::seconds(static_cast<int64_t>(ParseUnsigned(digits).value_or(0)));
}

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

std::vector<std::string> AttributesOf(const TableOptions& table) {
  const TableFormat& format = table.format;
  std::vector<std::string> words = {std::string(AttributeOf(table.policy))};
  if (!table.directory.empty()) words.push_back(std::string(kDirectoryAttribute) + table.directory);
  if (format.block_bytes > 0) words.push_back("block_bytes=" + std::to_string(format.block_bytes));
  if (format.compression)
    words.push_back("compression=" + std::string(NameOf(*format.compression)));
  if (format.prefix_bytes > 0)
    words.push_back("prefix_bytes=" + std::to_string(format.prefix_bytes));
  if (table.counters) words.emplace_back("counters");
  if (table.expire_after.count() > 0)
    words.push_back("expire_after=" + std::to_string(table.expire_after.count()));
  return words;
}

void TakeAttribute(std::string_view word, TableOptions& table) {
  const std::string_view value = word.substr(word.find('=') + 1);
  if (word.starts_with("block_bytes=")) ParseNumberInto(value, table.format.block_bytes);
  if (word.starts_with("prefix_bytes=")) ParseNumberInto(value, table.format.prefix_bytes);
  if (word.starts_with("compression=")) table.format.compression = CompressionNamed(value);
  if (word.starts_with("expire_after=")) table.expire_after = ParseSeconds(value);
  if (word == "counters") table.counters = true;
  for (const CachePolicy policy : {CachePolicy::kKeep, CachePolicy::kNone}) {
    if (AttributeOf(policy) == word) table.policy = policy;
  }
  if (std::string directory; ParseDirectory(word, directory)) table.directory = directory;
}

bool ParseSetting(const Record& words, TableSettings& settings) {
  if (words.size() == 2 && words[0] == "wal")
    return ParseDirectory(words[1], settings.wal_directory);
  if (words.size() < 3 || words[0] != "table") return false;
  const std::span attributes = std::span(words).subspan(2);
  TableOptions table;
  for (const std::string& word : attributes) TakeAttribute(word, table);
  // They have one spelling, so this refuses whatever was not taken.
  return std::ranges::equal(attributes, AttributesOf(table)) &&
         CheckTableFormat(table.format).ok() && CheckTableKind(table).ok() &&
         settings.tables.emplace(words[1], table).second;
}

}  // namespace

std::string_view NameOf(Compression compression) {
  return kCompressionWords.at(static_cast<size_t>(compression));
}

std::optional<Compression> CompressionNamed(std::string_view word) {
  const auto found = std::ranges::find(kCompressionWords, word);
  if (found == kCompressionWords.end()) return std::nullopt;
  return static_cast<Compression>(found - kCompressionWords.begin());
}

bool IsValid(CachePolicy policy) { return !AttributeOf(policy).empty(); }

Status CheckTableFormat(const TableFormat& format) {
  if (format.block_bytes > kGiB) return InvalidArgument("block_bytes is past the limit of 1 GiB");
  if (format.prefix_bytes > kMaxKeyBytes) {
    return InvalidArgument("prefix_bytes is past the limit of 64 KiB");
  }
  const auto compression = static_cast<size_t>(format.compression.value_or(Compression::kNone));
  return compression < kCompressionWords.size() ? Status() : InvalidArgument("not a compression");
}

Status CheckTableKind(const TableOptions& table) {
  if (table.expire_after.count() < 0) return InvalidArgument("expire_after is negative");
  if (table.counters && table.expire_after.count() > 0) {
    return InvalidArgument(
        "counters cannot expire; put the period in their keys, and delete ranges");
  }
  return {};
}

std::string KindMarkOf(const TableOptions& table) {
  if (table.counters) return std::string(kCountersMark);
  const int64_t seconds = table.expire_after.count();
  return seconds > 0 ? std::string(kExpiryMark) + std::to_string(seconds) : "";
}

std::optional<TableOptions> ParseKindMark(std::string_view mark) {
  TableOptions table{.counters = mark == kCountersMark};
  if (mark.starts_with(kExpiryMark))
    table.expire_after = ParseSeconds(mark.substr(kExpiryMark.size()));
  return KindMarkOf(table).empty() ? std::nullopt : std::optional(table);
}

TableOptions TableSettings::Of(std::string_view table) const {
  const auto found = tables.find(table);
  return found == tables.end() ? TableOptions() : found->second;
}

std::string FormatTableSettings(const TableSettings& settings) {
  std::vector<Record> records;
  if (!settings.wal_directory.empty()) {
    records.push_back({"wal", std::string(kDirectoryAttribute) + settings.wal_directory});
  }
  for (const auto& [name, table] : settings.tables) {
    Record record = AttributesOf(table);
    if (record == AttributesOf({})) continue;
    record.insert(record.begin(), {"table", name});
    records.push_back(std::move(record));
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
