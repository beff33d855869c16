#include "db/metadata/stored_options.h"

#include <rocksdb/comparator.h>
#include <rocksdb/convenience.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/options.h>
#include <rocksdb/table.h>

#include <cstdint>
#include <string_view>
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
      line.remove_prefix(kFamilyStart.size());
      family = &stored.families[Unescape(line.substr(0, line.rfind('"')))];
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
    if (value == "nullptr") continue;
    if (name == "wal_dir") stored.wal_dir = value;
    if (family == nullptr) continue;
    if (name == "comparator") family->comparator = value;
    if (name == "merge_operator") family->merge_operator = value;
    if (name == "table_factory") family->table_factory = value;
  }
  return stored;
}

// An object is written as its name, or as {id=NAME;option=value;...} in any order.
std::string_view NameOf(std::string_view object) {
  if (object.starts_with('{') && object.ends_with('}')) {
    for (const std::string_view part : Split(object.substr(1, object.size() - 2), ';')) {
      if (part.starts_with("id=")) return part.substr(3);
    }
  }
  return object;
}

std::shared_ptr<rocksdb::MergeOperator> MakeMergeOperator(std::string_view object) {
  if (object.starts_with('{') && object.ends_with('}')) {
    object = object.substr(1, object.size() - 2);
  }
  rocksdb::ConfigOptions config;
  config.ignore_unsupported_options = false;
  std::shared_ptr<rocksdb::MergeOperator> made;
  const bool ok = rocksdb::MergeOperator::CreateFromString(config, std::string(object), &made).ok();
  return ok ? made : nullptr;
}

// Opening without the log would silently lose the newest writes. A copy of the database, which
// has the original's wal_dir on record, has logs of its own.
Status CheckLogIsFound(const Directory& directory, const std::string& recorded,
                       const std::string& configured) {
  if (recorded.empty() || recorded == directory.path()) return {};
  const Directory searched(directory.file_system(),
                           configured.empty() ? directory.path() : configured);
  const Result<std::vector<std::string>> logs = searched.ListLogs();
  if (!logs.ok() || !logs->empty()) return logs.status();
  return InvalidArgument(directory.path() + " keeps its write-ahead log in " + recorded +
                         ", and there is none in " + searched.path() +
                         "; set wal_dir in rocksdb_options to where it is");
}

}  // namespace

Result<std::string> NewestOptionsFile(const Directory& directory) {
  constexpr std::string_view kPrefix = "OPTIONS-";
  const Result<std::vector<std::string>> names = directory.List();
  WARMSTONE_RETURN_IF_ERROR(names.status());
  std::string_view newest;
  uint64_t newest_number = 0;
  for (const std::string_view name : *names) {
    if (!name.starts_with(kPrefix)) continue;
    const uint64_t number = ParseUnsigned(name.substr(kPrefix.size())).value_or(0);
    if (number <= newest_number) continue;
    newest = name;
    newest_number = number;
  }
  return std::string(newest);
}

Result<StoredOptions> ReadStoredOptions(const Directory& directory) {
  const Result<std::string> name = NewestOptionsFile(directory);
  WARMSTONE_RETURN_IF_ERROR(name.status());
  const std::string& newest = *name;
  if (newest.empty()) return StoredOptions();
  const Result<std::string> text = directory.Read(newest);
  if (text.status().not_found()) {
    return Status(StatusCode::kBusy, directory / newest + " was replaced while being read");
  }
  WARMSTONE_RETURN_IF_ERROR(text.status());
  return Parse(*text);
}

Result<MergeOperators> CheckStoredOptions(const Directory& directory,
                                          const rocksdb::Options& options) {
  const Result<StoredOptions> stored = ReadStoredOptions(directory);
  WARMSTONE_RETURN_IF_ERROR(stored.status());
  WARMSTONE_RETURN_IF_ERROR(CheckLogIsFound(directory, stored->wal_dir, options.wal_dir));
  MergeOperators needed;
  for (const auto& [name, family] : stored->families) {
    const std::string table = directory.path() + ": table " + Quote(name);
    const auto lacking = [&](const char* kind, std::string_view object) {
      return Status(
          StatusCode::kNotSupported,
          table + " needs the " + kind + " " + Quote(NameOf(object)) + ", which Warmstone lacks");
    };
    if (!family.comparator.empty() && NameOf(family.comparator) != options.comparator->Name()) {
      return lacking("comparator", family.comparator);
    }
    if (!family.table_factory.empty() &&
        NameOf(family.table_factory) != options.table_factory->Name()) {
      return lacking("table format", family.table_factory);
    }
    const bool given = options.merge_operator != nullptr &&
                       NameOf(family.merge_operator) == options.merge_operator->Name();
    if (family.merge_operator.empty() || given) continue;
    needed[name] = MakeMergeOperator(family.merge_operator);
    if (needed[name] == nullptr) return lacking("merge operator", family.merge_operator);
  }
  return needed;
}

}  // namespace warmstone
