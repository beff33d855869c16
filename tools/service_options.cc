#include "tools/service_options.h"

#include <rocksdb/convenience.h>
#include <rocksdb/file_system.h>
#include <rocksdb/options.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "db/store/core/access.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/core/store_state.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/metadata/stored_options.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr auto kOptionsNotAdopted = std::to_array<std::string_view>({
    // The store checks these against the record itself. A copy's record names the original's log.
    "comparator",
    "merge_operator",
    "table_factory",
    "wal_dir",
    // A name does not tell whose code it was. See CheckNeedsNoOwnCode().
    "compaction_filter",
    "compaction_filter_factory",
    // These belong to one process.
    "create_if_missing",
    "error_if_exists",
    "db_log_dir",
    "env",
    "max_open_files",
    "block_cache",
    "no_block_cache",
    // A RocksDB program may have set these, which a Store refuses. None changes what is in a file.
    "allow_mmap_reads",
    "allow_mmap_writes",
    "manual_wal_flush",
    "unordered_write",
    "inplace_update_support",
    "best_efforts_recovery",
    "paranoid_checks",
    "allow_2pc",
});

// With the value at which each runs none. An update in place may go through a callback.
constexpr auto kOptionsThatRunCode = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"compaction_filter", "nullptr"},
    {"compaction_filter_factory", "nullptr"},
    {"inplace_update_support", "false"},
});

// One at a time, so as to pass over what another version of RocksDB wrote, and objects that only
// the service can make.
template <typename Options, typename Parser>
void AdoptSection(const StoredOptions::Section& section, Options& options, Parser parse) {
  rocksdb::ConfigOptions config;
  config.input_strings_escaped = false;
  config.ignore_unsupported_options = false;
  for (const auto& [name, value] : section) {
    if (std::ranges::count(kOptionsNotAdopted, name) > 0) continue;
    if (value == "kSkipAnyCorruptedRecords")
      continue;  // The one recovery mode that a Store refuses.
    const std::unordered_map<std::string, std::string> one = {{name, value}};
    Options changed = options;
    if (parse(config, options, one, &changed).ok()) options = changed;
  }
}

void AdoptFamily(const StoredOptions& stored, const std::string& name,
                 rocksdb::ColumnFamilyOptions& options) {
  const auto found = stored.families.find(name);
  if (found == stored.families.end()) return;
  AdoptSection(found->second.options, options, [](const auto&... arguments) {
    return rocksdb::GetColumnFamilyOptionsFromMap(arguments...);
  });
  const auto* const own = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  if (own == nullptr) return;
  rocksdb::BlockBasedTableOptions table = *own;
  AdoptSection(found->second.table_options, table, [](const auto&... arguments) {
    return rocksdb::GetBlockBasedTableOptionsFromMap(arguments...);
  });
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

// The options in which a table's format shows.
std::vector<std::string> OptionsSetBy(const TableFormat& format) {
  std::vector<std::string> names;
  if (format.block_bytes > 0) names.emplace_back("block_size");
  if (format.compression) names.insert(names.end(), {"compression", "blob_compression_type"});
  if (format.prefix_bytes > 0) names.emplace_back("prefix_extractor");
  return names;
}

// The store has checked `overrides` by now.
rocksdb::Options Overridden(rocksdb::Options options, const std::string& overrides) {
  static_cast<void>(ApplyRocksDbOptions(overrides, options));
  return options;
}

// A crash while a store is being made may leave it without an OPTIONS file, but also without rows.
Result<bool> MayHoldRows(const Directory& home) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, home.List());
  return std::ranges::any_of(names, [&](const std::string& name) {
    std::error_code unknown;
    return name.ends_with(".sst") || name.ends_with(".ldb") ||
           (name.ends_with(".log") && !std::filesystem::is_empty(home / name, unknown));
  });
}

// Beyond what Store::Open() refuses: a service may drop its own filter, but the tool may not.
Status CheckNeedsNoOwnCode(const Directory& home, const StoredOptions& stored,
                           const rocksdb::Options& options, const std::string& given) {
  if (!stored.whole && (MayHoldRows(home).value_or(true) || !options.wal_dir.empty())) {
    return {StatusCode::kNotSupported,
            home.path() +
                " has no complete OPTIONS file, so nothing says what code its rows need; "
                "open or repair it once with its own program"};
  }
  std::unordered_map<std::string, std::string> overrides;
  rocksdb::StringToMap(given, &overrides).PermitUncheckedError();
  for (const auto& [table, family] : stored.families) {
    for (const auto& [name, harmless] : kOptionsThatRunCode) {
      const auto found = family.options.find(std::string(name));
      const bool is_ours = name == "compaction_filter_factory" && KindOnRecord(family);
      if (found == family.options.end() || found->second == harmless || is_ours ||
          overrides.contains(found->first))
        continue;
      return {StatusCode::kNotSupported, stored.path + ": table " + Quote(table) + " has " +
                                             found->first + "=" +
                                             std::string(ObjectName(found->second)) +
                                             ", and the tool cannot run the service's code; if its "
                                             "rows do not depend on that, give --rocksdb_options=" +
                                             found->first + "=" + std::string(harmless)};
    }
  }
  // The record may be older than the logs.
  return CheckLogsCanBeReplayed(home, stored, options);
}

// Each starts with its heading, but for the comment at the top.
std::vector<std::string_view> SectionsOf(std::string_view record) {
  std::vector<std::string_view> sections;
  while (!record.empty()) {
    const size_t next = record.find("\n[");
    sections.push_back(record.substr(0, next == std::string_view::npos ? next : next + 1));
    record.remove_prefix(sections.back().size());
  }
  return sections;
}

std::string_view HeadingOf(std::string_view section) {
  return section.substr(0, section.find('\n'));
}

}  // namespace

Result<std::string> ReadOptionsRecord(const Directory& home) {
  Result<std::string> name = NewestOptionsFile(home);
  return name.ok() && !name->empty() ? home.Read(*name) : name;
}

std::string WithoutFormat(std::string_view record, const std::string& table,
                          const TableFormat& format) {
  const std::vector<std::string> names = OptionsSetBy(format);
  std::string text;
  bool is_of_table = false;
  for (const std::string_view line : Split(record, '\n')) {
    if (line.starts_with('[')) is_of_table = TableOfHeading(line) == table;
    if (is_of_table && std::ranges::count(names, Trim(line.substr(0, line.find('=')))) > 0)
      continue;
    text.append(line).append("\n");
  }
  text.pop_back();
  return text;
}

Status RestoreOptionsRecord(Store& store, std::string_view record) {
  const Directory& home = internal::Access::StateOf(store)->directory;
  const Result<std::string> name = NewestOptionsFile(home);
  if (!name.ok() || name->empty()) return name.status();
  WARMSTONE_ASSIGN_OR_RETURN(const std::string written, home.Read(*name));
  const std::vector<std::string_view> old_sections = SectionsOf(record);
  std::string text;
  for (const std::string_view section : SectionsOf(written)) {
    const auto old = std::ranges::find(old_sections, HeadingOf(section), HeadingOf);
    text += old == old_sections.end() ? section : *old;
  }
  return text == written ? Status() : home.Replace(*name, text);
}

Result<StoreEnvironment> WithServiceOptions(const Directory& home, const Options& given) {
  StoreEnvironment environment;
  if (home.Lacks("CURRENT")) return environment;
  WARMSTONE_ASSIGN_OR_RETURN(StoredOptions read, ReadStoredOptions(home));
  // What Store::Open() refuses comes first, since no flag gets past that.
  WARMSTONE_ASSIGN_OR_RETURN(const RocksDbSetup setup, MakeRocksDbSetup(given, {}));
  WARMSTONE_RETURN_IF_ERROR(CheckStoredOptions(home, setup.options).status());
  WARMSTONE_RETURN_IF_ERROR(CheckNeedsNoOwnCode(home, read, setup.options, given.rocksdb_options));
  // Or new tables would inherit the default table's format. Opening reports damaged settings.
  const TableFormat format = ReadTableSettings(home).value_or({}).tables["default"].format;
  for (const std::string& name : OptionsSetBy(format)) {
    read.families["default"].options.erase(name);
    read.families["default"].table_options.erase(name);
  }
  const std::string& overrides = given.rocksdb_options;
  const auto stored = std::make_shared<const StoredOptions>(std::move(read));

  // A new table starts from the default table's options.
  environment.adjust_rocksdb_options = [stored, overrides](rocksdb::Options& options) {
    AdoptSection<rocksdb::DBOptions>(stored->db_options, options, [](const auto&... arguments) {
      return rocksdb::GetDBOptionsFromMap(arguments...);
    });
    AdoptFamily(*stored, "default", options);
    options = Overridden(options, overrides);
  };
  environment.adjust_table_options = [stored, overrides](const std::string& table,
                                                         rocksdb::ColumnFamilyOptions& options) {
    AdoptFamily(*stored, table, options);
    // One that is given for the sake of another table must not replace this table's own.
    const std::shared_ptr<rocksdb::MergeOperator> checked = options.merge_operator;
    options = Overridden(rocksdb::Options({}, options), overrides);
    options.merge_operator = checked;
  };
  return environment;
}

}  // namespace warmstone
