#include "db/store/metadata/stored_options.h"

#include <rocksdb/comparator.h>
#include <rocksdb/convenience.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/options.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "db/store/integrity/sync_marks.h"
#include "db/store/metadata/logged_kinds.h"
#include "db/store/placement/ownership.h"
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
    if (name == "compaction_filter" || name == "compaction_filter_factory")
      family->compaction_filter = value;
  }
  // A table's own options are followed by those of its files.
  stored.whole =
      !stored.families.empty() && std::ranges::none_of(stored.families, [](const auto& entry) {
        return entry.second.table_options.empty();
      });
  return stored;
}

// Any program may give an operator of its own the name of one that RocksDB ships, so a name proves
// nothing. Only RocksDB's appending operators record a setting too. Its parser would drop a
// delimiter such as a space, so that is set directly.
std::shared_ptr<rocksdb::MergeOperator> RebuildMergeOperator(std::string_view object) {
  const std::string name(ObjectName(object));
  const std::string start = "{id=" + name + ";delimiter=";
  constexpr std::string_view kEnd = ";}";
  if (!object.starts_with(start) || !object.ends_with(kEnd)) return nullptr;
  std::shared_ptr<rocksdb::MergeOperator> made;
  rocksdb::MergeOperator::CreateFromString({}, name, &made).PermitUncheckedError();
  auto* const delimiter = made != nullptr ? made->GetOptions<std::string>("Delimiter") : nullptr;
  if (delimiter == nullptr) return nullptr;
  *delimiter = object.substr(start.size(), object.size() - start.size() - kEnd.size());
  return made;
}

// These layers over RocksDB store other bytes than they are given, and show only in their filters.
std::string_view LayerAbove(const StoredOptions::Family& family) {
  const std::string_view filter = ObjectName(family.compaction_filter);
  if (filter.starts_with("TtlCompactionFilter") || filter == "Delete By TTL") return "DBWithTTL";
  return filter.starts_with("BlobIndexCompactionFilter") ? "BlobDB" : "";
}

// Opening without the log would silently lose the newest writes. A copy of the database, which
// has the original's wal_dir on record, has logs of its own.
Status CheckLogIsFound(const Directory& directory, const std::string& recorded,
                       const std::string& configured) {
  if (recorded.empty() || recorded == directory.path()) return {};
  const Directory searched(directory.file_system(),
                           configured.empty() ? directory.path() : configured);
  // The marks tell which logs are needed, and a closed store needs none.
  if (!searched.Lacks(kWalDirOwnerFile) && !ReadCurrentSyncMarks(directory).empty()) return {};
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
  StoredOptions stored = Parse(*text);
  stored.path = directory / newest;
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

Status CheckLogsCanBeReplayed(const Directory& directory, const StoredOptions& stored,
                              const rocksdb::Options& options) {
  if (directory.Lacks("CURRENT")) return {};
  const LoggedKinds logged = ReadLoggedKinds(directory, options.wal_dir);
  if (logged.two_phase_commits) {
    return {StatusCode::kNotSupported,
            directory.path() +
                " has prepared transactions in its log, which only a TransactionDB can recover"};
  }
  const bool on_record =
      stored.whole && std::ranges::any_of(stored.families, [](const auto& entry) {
        return !entry.second.merge_operator.empty();
      });
  if (!logged.merges || on_record || options.merge_operator != nullptr) return {};
  return {
      StatusCode::kNotSupported,
      directory.path() + " has merges in its log, and no OPTIONS file that names their operator"};
}

Result<MergeOperators> CheckStoredOptions(const Directory& directory,
                                          const rocksdb::Options& options) {
  const Result<StoredOptions> stored = ReadStoredOptions(directory);
  WARMSTONE_RETURN_IF_ERROR(stored.status());
  WARMSTONE_RETURN_IF_ERROR(CheckLogIsFound(directory, stored->wal_dir, options.wal_dir));
  MergeOperators needed;
  for (const auto& [name, family] : stored->families) {
    const std::string table = stored->path + ": table " + Quote(name);
    const auto lacking = [&](const char* kind, std::string_view object) {
      return Status(StatusCode::kNotSupported, table + " needs the " + kind + " " +
                                                   Quote(ObjectName(object)) +
                                                   ", which Warmstone lacks");
    };
    if (!family.comparator.empty() && ObjectName(family.comparator) != options.comparator->Name()) {
      return lacking("comparator", family.comparator);
    }
    if (!family.table_factory.empty() &&
        ObjectName(family.table_factory) != options.table_factory->Name()) {
      return lacking("table format", family.table_factory);
    }
    if (const std::string_view layer = LayerAbove(family); !layer.empty()) {
      return lacking("layer", layer);
    }
    if (family.merge_operator.empty()) continue;
    if (auto rebuilt = RebuildMergeOperator(family.merge_operator)) {
      needed[name] = std::move(rebuilt);
    } else if (options.merge_operator == nullptr ||
               ObjectName(family.merge_operator) != options.merge_operator->Name()) {
      return Status(
          StatusCode::kNotSupported,
          lacking("merge operator", family.merge_operator).message() +
              "; if it is RocksDB's own of that name, set merge_operator in rocksdb_options");
    }
  }
  const auto two_phase = stored->db_options.find("allow_2pc");
  if (!stored->whole || (two_phase != stored->db_options.end() && two_phase->second == "true")) {
    WARMSTONE_RETURN_IF_ERROR(CheckLogsCanBeReplayed(directory, *stored, options));
  }
  return needed;
}

}  // namespace warmstone
