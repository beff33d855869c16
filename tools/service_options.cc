#include "tools/service_options.h"

#include <rocksdb/convenience.h>
#include <rocksdb/file_system.h>
#include <rocksdb/options.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "db/metadata/stored_options.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

constexpr auto kOptionsNotAdopted = std::to_array<std::string_view>({
    // The store checks these against the record itself. A copy's record names the original's log.
    "comparator",
    "merge_operator",
    "table_factory",
    "wal_dir",
    // These belong to one process.
    "create_if_missing",
    "error_if_exists",
    "db_log_dir",
    "env",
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
    "wal_recovery_mode",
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

// The store has checked `overrides` by now.
rocksdb::Options Overridden(const rocksdb::Options& options, const std::string& overrides) {
  rocksdb::ConfigOptions config;
  config.input_strings_escaped = false;
  rocksdb::Options changed = options;
  const bool applied = !overrides.empty() &&
                       rocksdb::GetOptionsFromString(config, options, overrides, &changed).ok();
  return applied ? changed : options;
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

Result<std::string> ReadOptionsRecord(const std::string& directory) {
  const Directory home(*rocksdb::FileSystem::Default(), CanonicalPath(directory));
  Result<std::string> name = NewestOptionsFile(home);
  return name.ok() && !name->empty() ? home.Read(*name) : name;
}

Status RestoreOptionsRecord(const std::string& directory, std::string_view record) {
  const Directory home(*rocksdb::FileSystem::Default(), CanonicalPath(directory));
  const Result<std::string> name = NewestOptionsFile(home);
  if (!name.ok() || name->empty()) return name.status();
  const Result<std::string> written = home.Read(*name);
  WARMSTONE_RETURN_IF_ERROR(written.status());
  const std::vector<std::string_view> old_sections = SectionsOf(record);
  std::string text;
  for (const std::string_view section : SectionsOf(*written)) {
    const auto old = std::ranges::find(old_sections, HeadingOf(section), HeadingOf);
    text += old == old_sections.end() ? section : *old;
  }
  return text == *written ? Status() : home.Replace(*name, text);
}

Result<StoreEnvironment> WithServiceOptions(const std::string& directory,
                                            const std::string& overrides) {
  const Result<std::string> path = AbsolutePath(directory);
  WARMSTONE_RETURN_IF_ERROR(path.status());
  const Directory home(*rocksdb::FileSystem::Default(), *path);
  StoreEnvironment environment;
  if (home.Lacks("CURRENT")) return environment;
  Result<StoredOptions> read = ReadStoredOptions(home);
  WARMSTONE_RETURN_IF_ERROR(read.status());
  const auto stored = std::make_shared<const StoredOptions>(*std::move(read));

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
    options = Overridden(rocksdb::Options({}, options), overrides);
  };
  return environment;
}

}  // namespace warmstone
